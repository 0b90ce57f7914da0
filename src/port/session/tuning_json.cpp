#include <nlohmann/json.hpp>

#include "port/session/json.h"

namespace rewarp::port {
namespace {

Json candidateToJson(const Candidate& candidate) {
  Json json{{"parameters", candidate.parameters},
            {"status", nameOf(candidate.status)},
            {"detail", candidate.detail},
            {"artifact_hash", candidate.artifactHash}};
  if (candidate.bufferBytes) json["buffer_bytes"] = *candidate.bufferBytes;
  if (!candidate.estimates.empty()) json["estimates"] = candidate.estimates;
  if (!candidate.project.empty()) json["project"] = candidate.project;
  if (!candidate.seconds.empty()) {
    json["median_seconds"] = summarize(candidate.seconds).median;
    json["seconds"] = candidate.seconds;
  }
  return json;
}

}  // namespace

Json tuningToJson(const Record& record) {
  const TuningReport& report = *record.tuning;
  const std::optional<Verdict>& verdict = report.verdict;
  Json json{{"contract_hash", record.plan->contractHash},
            {"backend", record.verification->backend},
            {"executed_on", record.verification->executedOn},
            {"search_space", report.searchSpace},
            {"outcome", report.outcome()},
            {"winner", verdict && verdict->beatsBaseline ? Json(verdict->fastest) : Json()},
            {"kept", report.isKept}};
  if (verdict) {
    const auto medianOf = [&](size_t index) { return summarize(report.candidates[index].seconds).median; };
    json["fastest"] = verdict->fastest;
    json["tied"] = verdict->tied;
    json["speedup"] = medianOf(0) / medianOf(verdict->fastest);
    json["noise"] = verdict->noise;
  }
  json["candidates"] = Json::array();
  for (const Candidate& candidate : report.candidates) json["candidates"].push_back(candidateToJson(candidate));
  if (!report.estimateBasis.empty()) json["estimate_basis"] = report.estimateBasis;
  if (record.profile) json["profiler_policy"] = profilerPolicyToJson(*record.profile);
  json["hint_digests"] = record.hints ? hintDigestsToJson(*record.hints) : Json::object();
  json["baseline_verification"] = verificationToJson(record);
  return json;
}

}  // namespace rewarp::port
