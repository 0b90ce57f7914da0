#include "port/session/session.h"

#include <fmt/chrono.h>

#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "ir/text.h"
#include "port/session/json.h"
#include "port/session/retention.h"
#include "support/diagnostic_text.h"
#include "support/files.h"

namespace rewarp::port {
namespace {

namespace fs = std::filesystem;

/// Contents by relative path.
using Files = std::map<fs::path, std::string>;

/// A larger input, or Program, is left out of a session.
constexpr uintmax_t kMaxCopiedBytes = 4 << 20;

const runtime::Artifact* artifactOf(const Record& record) {
  return record.verification  ? &record.verification->artifact
         : record.performance ? &record.performance->artifact
                              : nullptr;
}

Files reportsOf(const Record& record) {
  Files files{{"contract.json", printDocument(toJson(record.contract))},
              {"confidence_report.json", printDocument(toJson(record.contract.confidence))}};
  if (record.plan) {
    Json plan = toJson(*record.plan);
    if (record.hints) {
      plan["optimization_hints"] = hintsToJson(*record.hints);
      files["optimization_hints.json"] = printDocument({{"contract_hash", record.contract.hash},
                                                        {"backend", record.plan->backend},
                                                        {"opt_level", "conservative"},
                                                        {"hints", plan["optimization_hints"]}});
    }
    files["plan.json"] = printDocument(plan);
    files["generated/program.rir"] = ir::print(*record.program);
  }
  if (record.planning) files["planner_report.json"] = printDocument(planningToJson(record));
  if (record.verification)
    files["verification_report.json"] = printDocument(verificationToJson(record), record.diagnostics);
  if (record.profile && !record.profile->profiles.empty())
    files["performance_report.json"] = printDocument(profileToJson(record), record.diagnostics);
  if (record.performance)
    files["performance_report.json"] = printDocument(performanceToJson(record), record.diagnostics);
  if (record.tuning) files["tuning_report.json"] = printDocument(tuningToJson(record), record.diagnostics);
  return files;
}

/// The spec, the sources, and the headers that code came from.
void addInputs(const Record& record, Files& files) {
  std::vector<fs::path> inputs{record.spec};
  inputs.insert(inputs.end(), record.contract.sourceFiles.begin(), record.contract.sourceFiles.end());
  if (record.program) inputs.insert(inputs.end(), record.program->files.begin(), record.program->files.end());

  std::set<fs::path> seen;
  for (const fs::path& input : inputs) {
    // Neither a file that has gone nor a pipe has a size.
    std::error_code error;
    if (fs::file_size(input, error) > kMaxCopiedBytes || !seen.insert(fs::canonical(input, error)).second) continue;
    fs::path name = "input" / input.filename();
    if (files.contains(name)) name = fs::path("input") / std::to_string(seen.size()) / input.filename();
    files[name] = readFile(input);
  }
}

void writeAll(const Files& files, const fs::path& folder) {
  for (const auto& [name, contents] : files) createDirectories((folder / name).parent_path());
  for (const auto& [name, contents] : files) writeFile(folder / name, contents);
}

}  // namespace

fs::path nameSession(const fs::path& root) {
  return root / fmt::format("{:%Y%m%d-%H%M%S}-{:08x}", fmt::gmtime(std::time(nullptr)), std::random_device()());
}

fs::path saveSession(const Record& record, const fs::path& root) {
  Files files = reportsOf(record);
  std::erase_if(
      files, [](const auto& file) { return file.first.extension() == ".rir" && file.second.size() > kMaxCopiedBytes; });
  addInputs(record, files);
  files["evidence/scanner.json"] = printDocument(evidenceToJson(record.contract.behavior));
  files["logs/command.log"] = fmt::format("{}\n{}", record.command, renderDiagnostics(record.diagnostics));
  if (const runtime::Artifact* artifact = artifactOf(record); artifact != nullptr && !artifact->path.empty()) {
    files["build/artifact.json"] = printDocument({{"artifact_hash", artifact->hash}, {"path", artifact->path}});
  }

  const Retention retention = Retention::fromEnvironment();
  fs::path folder = nameSession(root);
  const fs::path draft = draftOf(folder);
  createRecordFolder(draft);
  try {
    writeAll(files, draft);
    sealRecord(draft);
  } catch (const Error&) {
    std::error_code ignored;
    fs::remove_all(draft, ignored);
    throw;
  }
  fs::rename(draft, folder);
  pruneRecords(folder, retention, record.spec);
  return folder;
}

void saveProject(const Record& record, const fs::path& folder) {
  Files files = reportsOf(record);
  if (const runtime::Artifact* artifact = artifactOf(record); artifact != nullptr && !artifact->path.empty()) {
    files["build/kernel" + fs::path(artifact->path).extension().string()] = readFile(artifact->path);
  }
  writeAll(files, folder);
}

}  // namespace rewarp::port
