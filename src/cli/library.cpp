#include "cli/library.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/operator_text.h"
#include "cli/source.h"
#include "port/contract/recognize.h"
#include "port/operators/index_file.h"
#include "port/operators/new_lock.h"
#include "support/environment.h"
#include "support/files.h"

namespace rewarp::cli {
namespace {

namespace fs = std::filesystem;
namespace operators = port::operators;
using operators::Candidate;
using operators::Index;
using operators::Operator;
using operators::Strings;
using port::Json;

bool isThere(const fs::path& path) {
  std::error_code ignored;
  return exists(path, ignored);
}

fs::path lockPath(const LibraryFlags& flags) { return flags.lock.empty() ? "geyi-library.lock" : flags.lock; }

fs::path indexPath(const std::string& given) {
  std::error_code ignored;
  const fs::path path =
      given.empty() ? environmentVariable("REWARP_LIBRARY_INDEX").value_or(".rewarp/library/") : given;
  return !path.has_filename() || is_directory(path, ignored) ? path / "index.json" : path;
}

Index build(const LibraryFlags& flags, Console& console) {
  if (!isThere(lockPath(flags))) {
    usageError(fmt::format("there is no lock '{}'", lockPath(flags).string()),
               "write one with `rewarp library lock PATH...`, or name yours with --lock");
  }
  console.progress("checking the sources");
  Index index = operators::buildIndex(operators::loadLock(lockPath(flags)));
  console.add(index.lock.warnings);
  return index;
}

Index open(const LibraryFlags& flags, Console& console) {
  const fs::path path = indexPath(flags.index);
  if (isThere(path)) {
    try {
      return operators::loadIndex(path, flags.lock);
    } catch (const Error& error) {
      // The default index may be that of another lock than the one that is asked for.
      if (flags.lock.empty() || !flags.index.empty() || error.diagnostics().front().code != "stale_index") throw;
    }
  }
  Index index = build(flags, console);
  console.add(
      {.severity = Severity::Note,
       .code = "no_index",
       .message = fmt::format("'{}' holds no current index of this lock, so the sources were read", path.string()),
       .suggestedFix = "save one with `rewarp library index`"});
  return index;
}

Strings chipsFor(const std::string& architecture) {
  Strings chips = operators::chipsOf(architecture);
  if (chips.empty() && !architecture.empty()) {
    usageError(fmt::format("`{}` is no architecture of Ascend's", architecture), "use dav-2201 or dav-3510");
  }
  return chips;
}

}  // namespace

int lockLibrary(const LibraryFlags& flags, Console& console) {
  const fs::path path = lockPath(flags);
  requireWritable("--out", path);
  if (isThere(path) && !flags.force) {
    usageError(fmt::format("'{}' exists", path.string()), "replace it with --force, or name another with --out");
  }
  console.progress("reading the sources");
  const operators::NewLock lock = operators::makeLock(flags.paths, path);
  writeFile(path, lock.text);
  console.add(lock.warnings);
  return console.finish(fmt::format("{}: written\n", path.string()) + row("sources", joined(lock.sources)) +
                            row("allows", joined(lock.licenses)) +
                            row("hotset", counted(lock.hotset.size(), "operator")),
                        {{"lock", path.string()},
                         {"sources", lock.sources},
                         {"allowed_licenses", lock.licenses},
                         {"hotset", lock.hotset}});
}

int indexLibrary(const LibraryFlags& flags, Console& console) {
  const fs::path path = indexPath(flags.index);
  if (std::error_code ignored; equivalent(path, lockPath(flags), ignored)) usageError("--out names the lock itself");
  const Index index = build(flags, console);
  operators::saveIndex(index, path);
  std::string text = fmt::format("{}: {}, {} in the hotset\n", path.string(),
                                 counted(index.operators.size(), "operator"), index.lock.hotset.size());
  for (const operators::Source& source : index.lock.sources) {
    text += row("source", fmt::format("{} at {:.12}, {}", source.id, source.revision, source.license));
  }
  text += row("read",
              fmt::format("{} of {}", index.filesRead, counted(index.filesRead + index.filesUnreadable, "definition")));
  for (const Operator& op : index.operators) {
    for (const auto& [file, reason] : op.unreadable) text += row("unreadable", fmt::format("{}: {}", file, reason));
  }
  for (const operators::Exclusion& left : index.excluded) {
    text += row("left out", fmt::format("{}: {} is under {}", left.path, left.file, left.license));
  }
  Json body = operators::summaryOf(index);
  body["index"] = path.string();
  return console.finish(text, body);
}

int searchLibrary(const LibraryFlags& flags, Console& console) {
  if (operators::normalizeName(flags.op).empty()) usageError("--op needs a name with a letter or a digit");
  const Index index = open(flags, console);
  const std::vector<operators::Found> all = search(index, flags.op);
  std::vector<const Operator*> used;
  std::string text;
  Json results = Json::array();
  for (const operators::Found& found : all) {
    used.push_back(found.op);
    text += describe(index, found);
    results.push_back(toJson(index, found));
  }
  requireCurrent(index, used);
  if (all.empty()) text = fmt::format("no operator is called {}\n", flags.op);
  for (const operators::Exclusion& left : index.excluded) {
    if (operators::normalizeName(fs::path(left.path).filename().string()) != operators::normalizeName(flags.op))
      continue;
    console.add({.severity = Severity::Warning,
                 .code = "operators_excluded",
                 .message = fmt::format("{} is left out, as '{}' is under {}", left.path, left.file, left.license)});
  }
  return console.finish(text, {{"query", flags.op}, {"results", results}}, all.empty() ? 1 : 0);
}

int recallFromLibrary(const LibraryFlags& flags, Console& console) {
  const Strings chips =
      chipsFor(flags.architecture.empty() ? environmentVariable("REWARP_NPU_ARCH").value_or("") : flags.architecture);
  const Index index = open(flags, console);
  operators::Recall recall{.reason = "the kernel has no source, so what it computes is not proved"};
  const Subject subject = analyze(flags.source, {}, console, [&](const port::Binding& binding) {
    binding.requireComplete();
    console.progress("proving");
    intent::Recognition recognition = port::recognize(binding, {std::chrono::duration<double>(flags.proofSeconds)});
    recall = operators::recall(index, binding, recognition, chips);
    return recognition;
  });
  requireCurrent(index, recall.operators());
  const port::Contract& contract = subject.record.contract;
  if (const auto* none = std::get_if<port::NoProof>(&contract.proof); none != nullptr && none->isBudget) {
    recall.reason += "; choose smaller sizes with --set, or raise --proof-time";
  }
  std::string text =
      fmt::format("{}: {}\n", contract.entry,
                  recall.matches.empty() ? "no match; " + recall.reason : counted(recall.matches.size(), "operator"));
  Json body{{"entry", contract.entry},
            {"contract_hash", contract.hash},
            {"intents", port::toJson(contract).at("intents")},
            {"chips", chips},
            {"results", Json::array()},
            {"near_misses", Json::array()},
            {"reason", recall.matches.empty() ? Json(recall.reason) : Json()}};
  for (const port::Intent& intent : contract.intents) text += row("computes", intent.expression);
  for (const Candidate& miss : recall.misses) {
    text += row("not", fmt::format("{}: {}", miss.op->name, fmt::join(miss.obstacles, "; ")));
    body["near_misses"].push_back(Json{{"op", miss.op->name}, {"obstacles", miss.obstacles}});
  }
  for (const Candidate& match : recall.matches) {
    text += callOf(match) + "\n" + row("chips", joined(match.chips));
    for (const std::string& difference : match.differences) text += row("note", difference);
    text += describePlace(index, *match.op);
    body["results"].push_back(toJson(index, match));
  }
  return console.finish(text, body, recall.matches.empty() ? 1 : 0);
}

void mentionLibraryMatches(const port::Binding& binding, Console& console) {
  const fs::path path = indexPath({});
  if (!isThere(path) && !environmentVariable("REWARP_LIBRARY_INDEX")) return;
  try {
    const Index index = operators::loadIndex(path, {});
    const std::string architecture = environmentVariable("REWARP_NPU_ARCH").value_or("dav-2201");
    const intent::Budget budget{std::chrono::duration<double>(LibraryFlags().proofSeconds)};
    const operators::Recall recall =
        operators::recall(index, binding, port::recognize(binding, budget), chipsFor(architecture));
    requireCurrent(index, recall.operators());
    for (const Candidate& match : recall.matches) {
      console.add(
          {.severity = Severity::Note,
           .code = "library_match",
           .message = fmt::format("{} already has this operator, at {}: {}", match.op->source, match.op->paths.front(),
                                  callOf(match)),
           .suggestedFix = fmt::format(
               "`rewarp library recall --npu-arch {}` says how it differs; this run does not use it", architecture)});
    }
  } catch (const Error& error) {
    if (error.failure() == Failure::Internal) throw;
    Diagnostic diagnostic = error.diagnostics().front();
    diagnostic.severity = Severity::Warning;
    console.add(diagnostic);
  }
}

}  // namespace rewarp::cli
