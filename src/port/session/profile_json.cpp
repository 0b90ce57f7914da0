#include "port/session/json_values.h"

namespace rewarp::port {
namespace {

Json launchToJson(const ProfiledLaunch& launch) {
  Json metrics = Json::object();
  for (const auto& [table, columns] : launch.metrics) {
    for (const auto& [name, metric] : columns)
      metrics[table][name] = {{"mean", metric.mean}, {"max", metric.most}, {"cores", metric.cores}};
  }
  return {{"op_name", launch.kernel},
          {"op_type", orNull(launch.type)},
          {"task_duration_us", launch.microseconds},
          {"block_dim", orNull(launch.blocks)},
          {"mix_block_dim", orNull(launch.mixBlocks)},
          {"device_id", orNull(launch.device)},
          {"current_freq", orNull(launch.megahertz)},
          {"rated_freq", orNull(launch.ratedMegahertz)},
          {"file", launch.file.string()},
          {"metrics", metrics}};
}

Json runToJson(const Profile& profile) {
  return {{"candidate", orNull(profile.candidate)},
          {"command", profile.command},
          {"logs", profile.folder.string()},
          {"seconds", profile.secondsPerCall()},
          {"advice", profile.advice},
          {"warnings", profile.warnings},
          {"launches", arrayOf(profile.launches, launchToJson)}};
}

Json hintToJson(const Hint& hint) {
  return {
      {"kind", hint.kind},
      {"text", hint.text},
      {"span", spanOf(hint.location)},
      {"source", {{"analysis", hint.analysis}, {"document", orNull(hint.document)}, {"sha256", orNull(hint.sha256)}}}};
}

}  // namespace

Json profilerPolicyToJson(const ProfileReport& report) {
  constexpr std::string_view kSubjects[] = {"nothing", "generated", "command"};
  return {{"profiled", kSubjects[static_cast<size_t>(report.subject)]},
          {"tool", report.options.program + " op"},
          {"kernel_name", report.options.kernelName},
          {"warm_up", report.options.warmUp},
          {"launch_count", report.options.launchCount},
          {"rounds", report.rounds},
          {"timeout_seconds", report.options.timeout}};
}

Json profileToJson(const Record& record) {
  return {{"backend", record.plan->backend},
          {"entry", record.contract.entry},
          {"contract_hash", record.contract.hash},
          {"profiler_policy", profilerPolicyToJson(*record.profile)},
          {"profiles", arrayOf(record.profile->profiles, runToJson)},
          {"reproducible_commands", Json::array({record.command})}};
}

Json hintsToJson(std::span<const Hint> hints) { return arrayOf(hints, hintToJson); }

Json hintDigestsToJson(std::span<const Hint> hints) {
  Json digests = Json::object();
  for (const Hint& hint : hints) {
    if (!hint.document.empty()) digests[hint.document] = hint.sha256;
  }
  return digests;
}

}  // namespace rewarp::port
