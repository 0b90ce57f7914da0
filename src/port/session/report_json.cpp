#include <algorithm>
#include <limits>
#include <set>

#include "port/session/json_values.h"

namespace rewarp::port {
namespace {

using Status = CaseResult::Status;

/// JSON has no infinity, which is the distance between NaN and a number.
double finite(double difference) { return std::min(difference, std::numeric_limits<double>::max()); }

Json toJson(const Tolerance& tolerance) { return {{"atol", tolerance.atol}, {"rtol", tolerance.rtol}}; }

Json toJson(const OutputCheck& output) {
  return {{"name", output.name},
          {"elements", output.elements},
          {"compared", output.compared},
          {"unwritten", output.unwritten},
          {"undefined", output.undefined},
          {"unchecked", output.unchecked},
          {"mismatches", output.mismatches},
          {"first_mismatches", output.firstMismatches},
          {"max_abs_diff", finite(output.maxAbsDiff)},
          {"max_rel_diff", finite(output.maxRelDiff)},
          {"tolerance", toJson(output.tolerance)},
          {"order_dependence", nameOf(output.order)},
          {"method", nameOf(output.method)},
          {"slack", output.slack}};
}

Json shapesOf(const CaseResult& result) {
  Json shapes = Json::object();
  for (const auto& [name, type] : result.tensors) shapes[name] = type.shape;
  return shapes;
}

bool isCovered(const CaseResult& result) {
  return result.status == Status::Passed || result.status == Status::Interpreted;
}

Json toJson(const CaseResult& result) {
  Json symbols = Json::object();
  for (const auto& [name, value] : result.symbols) symbols[name] = value;
  const bool judged = isCovered(result) || result.status == Status::Failed;
  return {{"name", result.describeSize()},
          {"kind", nameOf(result.kind)},
          {"status", nameOf(result.status)},
          {"passed", judged ? Json(isCovered(result)) : Json()},
          {"detail", orNull(result.detail)},
          {"symbols", symbols},
          {"shapes", shapesOf(result)},
          {"blocks", result.blocks},
          {"blocks_interpreted", result.blocksInterpreted},
          {"operations", result.operations},
          {"outputs", arrayOf(result.outputs, [](const OutputCheck& output) { return toJson(output); })}};
}

Json coverageOf(const VerificationReport& report) {
  Json shapes = Json::array();
  Json edges = Json::array();
  std::set<std::string_view> dtypes;
  for (const CaseResult& result : report.cases) {
    if (!isCovered(result)) continue;
    shapes.push_back(shapesOf(result));
    if (result.kind == CaseResult::Kind::Edge) edges.push_back(result.describeSize());
    for (const auto& [name, type] : result.tensors) dtypes.insert(nameOf(type.dtype));
  }
  const CaseResult& user = report.cases.front();
  return {{"shapes", shapes},
          {"dtypes", dtypes},
          {"edge_cases", edges},
          {"hardware", Json::array({report.executedOn})},
          {"interpreted", user.blocksInterpreted == user.blocks ? "whole"
                          : user.blocksInterpreted > 0          ? "sampled"
                                                                : "none"},
          {"unchecked", report.unchecked}};
}

/// The fields that both reports have.
Json provenanceOf(const Record& record, const runtime::Artifact& artifact) {
  return {{"entry", record.contract.entry},
          {"contract_hash", record.contract.hash},
          {"artifact_hash", orNull(artifact.hash)},
          {"substitution", artifact.substitution ? port::toJson(*artifact.substitution) : Json()},
          {"strategy", record.plan->strategy},
          {"reproducible_commands", Json::array({record.command})},
          {"tuned_parameters", artifact.parameters},
          {"cache", {{"hit", artifact.cacheHit}, {"program_hit", record.programCacheHit}}}};
}

}  // namespace

Json toJson(const runtime::Substitution& substitution) {
  return {{"replaced", !substitution.replacement.empty()},
          {"replacement", orNull(substitution.replacement)},
          {"reason", substitution.reason},
          {"expression", orNull(substitution.expression)},
          {"proof", orNull(substitution.proof)}};
}

Json planningToJson(const Record& record) {
  if (!record.planning) return {{"llm_used", false}, {"llm_calls", Json::array()}};
  const PlanningReport& report = *record.planning;
  constexpr std::string_view kVerdicts[] = {"none", "tested", "proved"};
  const auto callToJson = [&](const PlannerCall& call) -> Json {
    return {{"provider", report.provider},
            {"model", call.model},
            {"prompt_tokens", orNull(call.promptTokens)},
            {"completion_tokens", orNull(call.completionTokens)},
            {"total_tokens", orNull(call.totalTokens)},
            {"requests", call.requests},
            {"outcome", call.outcome},
            {"detail", orNull(call.detail)}};
  };
  return {{"llm_used", report.isCached || !report.calls.empty()},
          {"llm_calls", arrayOf(report.calls, callToJson)},
          {"planner",
           {{"provider", orNull(report.provider)},
            {"model", orNull(report.model)},
            {"endpoint", orNull(report.endpoint)},
            {"cache_hit", report.isCached},
            {"verdict", kVerdicts[static_cast<size_t>(report.verdict)]},
            {"plan", orNull(report.plan)},
            {"no_proof_because", orNull(report.obstacle)},
            {"tested_on", report.testedOn},
            {"hand_off", orNull(report.handOff)}}}};
}

Json verificationToJson(const Record& record) {
  const VerificationReport& report = *record.verification;
  Json json{{"passed", report.passed},
            {"level", report.level()},
            {"backend", report.backend},
            {"executed_on", report.executedOn},
            {"compared_with", report.comparedWithInterpreter ? Json("the reference interpreter") : Json()},
            {"tolerance", toJson(report.tolerance())},
            {"max_abs_diff", finite(report.maxAbsDiff())},
            {"max_rel_diff", finite(report.maxRelDiff())},
            {"coverage", coverageOf(report)},
            {"case_results", arrayOf(report.cases, [](const CaseResult& result) { return toJson(result); })},
            {"assumptions", arrayOf(record.contract.assumptions, [](const Assumption& item) { return toJson(item); })},
            {"unknowns", arrayOf(record.contract.unknowns, [](const Unknown& item) { return toJson(item); })}};
  json.update(planningToJson(record));
  json.update(provenanceOf(record, report.artifact));
  return json;
}

Json performanceToJson(const Record& record) {
  const PerformanceReport& report = *record.performance;
  Json json{{"backend", report.backend},
            {"executed_on", report.executedOn},
            {"verified", false},
            {"launches", report.launches},
            {"best_seconds", report.bestSeconds},
            {"median_seconds", report.medianSeconds},
            {"bytes", report.bytes},
            {"gigabytes_per_second", report.gigabytesPerSecond()},
            {"float_operations", orNull(report.floats.operations)},
            {"float_operations_estimated", report.floats.isEstimate},
            {"blocks_counted", report.floats.blocksCounted},
            {"not_counted_because", orNull(report.floats.obstacle)},
            {"gigaflops", orNull(report.gigaflops())},
            {"limits", nullptr}};
  if (const auto& limits = report.limits) {
    json["limits"] = {{"threads", limits->threads},
                      {"instructions", limits->instructions},
                      {"gigaflops", limits->gigaflops},
                      {"read_gigabytes_per_second", limits->readGigabytes},
                      {"copy_gigabytes_per_second", limits->copyGigabytes},
                      {"cache_hit", limits->cacheHit}};
  }
  if (report.remarks) {
    json["remarks"] = arrayOf(*report.remarks, [](const Remark& remark) {
      const auto& [file, line, column] = remark.location;
      return Json{{"file", file}, {"line", line}, {"column", column}, {"text", remark.text}};
    });
  }
  json.update(provenanceOf(record, report.artifact));
  return json;
}

}  // namespace rewarp::port
