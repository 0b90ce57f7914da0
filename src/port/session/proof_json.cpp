#include "port/equiv/equiv.h"
#include "port/session/json_values.h"

namespace rewarp::port {
namespace {

Json toJson(const AccessPattern& access) {
  return {{"tensor", access.tensor},
          {"access", nameOf(access.access)},
          {"index", access.index},
          {"pattern", access.pattern}};
}

Json toJson(const std::vector<FloatDifference>& differences) {
  return arrayOf(differences, [](const FloatDifference& difference) -> Json {
    return {{"id", difference.id},
            {"text", difference.text},
            {"changes_range", difference.changesRange},
            {"location", spanOf(difference.location)}};
  });
}

Json toJson(const NoProof& obstacle) {
  return {{"reason", obstacle.reason}, {"location", spanOf(obstacle.location)}, {"budget_expired", obstacle.isBudget}};
}

/// The fields that all of a contract's intents share.
Json proofToJson(const Contract& contract) {
  const auto* proof = std::get_if<Proof>(&contract.proof);
  if (proof == nullptr) {
    return {{"confidence", 0.0},
            {"evidence", Json::array()},
            {"proof", nullptr},
            {"obstacle", toJson(std::get<NoProof>(contract.proof))}};
  }
  return {{"confidence", contract.confidence.value},
          {"evidence", proof->evidence},
          {"proof", proof->level == intent::Level::AllShapes ? "all_shapes" : "this_shape"},
          {"guard", {{"conditions", proof->conditions}, {"memory", proof->reaches}}},
          {"exact", proof->isExact},
          {"error_probability", proof->errorProbability},
          {"floating_point_differences", toJson(proof->differences)},
          {"plan", proof->plan}};
}

}  // namespace

Json intentsToJson(const Contract& contract) {
  const Json proof = proofToJson(contract);
  return arrayOf(contract.intents, [&](const Intent& intent) {
    Json json{
        {"kind", intent.kind},
        {"subkind", intent.subkind},
        {"expression", orNull(intent.expression)},
        {"axes", intent.axes},
        {"reduction_axes", intent.reductionAxes},
        {"inputs", intent.inputs},
        {"outputs", intent.outputs},
        {"access_patterns", arrayOf(intent.accessPatterns, [](const AccessPattern& item) { return toJson(item); })}};
    json.update(proof);
    return json;
  });
}

Json toJson(const EquivReport& report) {
  Json json{{"verdict", nameOf(report.verdict)}};
  switch (report.verdict) {
    case EquivReport::Verdict::Proved:
      json.update(
          {{"proof", "this_shape"},
           {"exact", report.isExact},
           {"error_probability", report.errorProbability},
           {"floating_point_differences", {{"first", toJson(report.first)}, {"second", toJson(report.second)}}}});
      break;
    case EquivReport::Verdict::Tested:
      json.update({{"obstacle", toJson(report.obstacle)}, {"tested_on", report.agreed}});
      break;
    case EquivReport::Verdict::Refuted:
    case EquivReport::Verdict::Faulted: json["counterexample"]["mismatch"] = orNull(report.refutation.mismatch); break;
  }
  return json;
}

}  // namespace rewarp::port
