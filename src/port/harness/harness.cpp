#include "port/harness/harness.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "port/harness/child.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/installation.h"

namespace rewarp::port {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLaunches = "launches";

template <typename Item>
Item& findOrAdd(std::vector<Item>& items, std::string Item::* key, const std::string& value) {
  if (const auto found = std::ranges::find(items, value, key); found != items.end()) return *found;
  items.emplace_back().*key = value;
  return items.back();
}

/// `note` is one that python/patch/rewarp_patch/records.py has written.
void addNote(const nlohmann::json& note, HarnessReport& report) {
  if (note.at("kind") == "black_box") {
    BlackBox& box = findOrAdd(report.blackBoxes, &BlackBox::path, note.at("path"));
    box.reason = note.at("reason");
    box.suggestion = note.at("suggestion");
    return;
  }
  CapturedExtension& extension = findOrAdd(report.extensions, &CapturedExtension::name, note.at("name"));
  if (note.at("kind") == "sources") {
    extension.sourceFiles = note.at("source_files");
    if (!note.at("functions").empty()) extension.functions = note.at("functions");
  } else {
    extension.flags = note.at("flags");
    extension.cacheKey = note.at("cache_key");
    extension.library = note.at("library");
    extension.cacheHit &= note.at("cache_hit").get<bool>();
  }
}

std::set<fs::path> filesIn(const fs::path& folder, std::string_view extension) {
  std::set<fs::path> files(fs::directory_iterator(folder), {});
  std::erase_if(files, [&](const fs::path& file) { return file.extension() != extension; });
  return files;
}

void readNotes(const fs::path& notes, HarnessReport& report) {
  for (const fs::path& path : filesIn(notes, ".jsonl")) {
    std::ifstream log(path);
    // A process that was killed may leave half a line.
    for (std::string line; std::getline(log, line) && !log.eof();) addNote(nlohmann::json::parse(line), report);
  }
}

/// It names the sources. What a kernel is launched with is known only to a launch, which --verify saves.
fs::path writeSpec(const CapturedExtension& extension, const fs::path& folder) {
  const fs::path path = folder / "generated" / (fs::path(extension.name).filename() += ".yaml");
  YAML::Node source;
  for (const fs::path file : extension.sourceFiles) {
    if (file.extension() == ".cu") source["files"].push_back(file.lexically_relative(path.parent_path()).string());
  }
  source["inline_extension"]["name"] = extension.name;
  source["inline_extension"]["functions"] = extension.functions;
  YAML::Node spec;
  spec["version"] = 1;
  spec["source"] = source;
  createDirectories(path.parent_path());
  writeFile(path, YAML::Dump(spec) + "\n");
  return path;
}

std::map<std::string, std::string> environmentFor(const HarnessOptions& options, const fs::path& folder) {
  std::string pythonPath = installation::prefix() / "share/rewarp/patch";
  if (const auto others = environmentVariable("PYTHONPATH")) pythonPath += ":" + *others;
  std::map<std::string, std::string> environment{{"PYTHONPATH", pythonPath},
                                                 {"REWARP_RECORD_DIR", folder},
                                                 {"REWARP_PATCH_MODE", std::string(nameOf(options.mode))}};
  if (options.verify) environment["REWARP_LAUNCHES_DIR"] = folder / kLaunches;
  if (!options.substitute) environment["REWARP_SUBSTITUTE"] = "0";
  if (!options.cacheRoot.empty()) environment["REWARP_CACHE_DIR"] = fs::absolute(options.cacheRoot);
  return environment;
}

}  // namespace

uint64_t HarnessReport::launches() const {
  uint64_t sum = 0;
  for (const runtime::KernelUse& kernel : kernels) sum += kernel.launches;
  return sum;
}

std::string_view HarnessReport::statusOf(const CapturedExtension& extension) const {
  if (mode != PatchMode::Port) return mode == PatchMode::CaptureOnly ? "captured" : "original";
  if (extension.cacheKey.empty()) return "build_failed";
  return extension.cacheHit ? "cached" : "built";
}

std::string_view nameOf(PatchMode mode) {
  constexpr std::string_view kNames[] = {"port", "capture-only", "execute-original"};
  return kNames[static_cast<size_t>(mode)];
}

HarnessReport runHarness(const HarnessOptions& options) {
  const fs::path folder = fs::absolute(options.folder);
  // A folder that cannot be made is better found before the command than after it.
  createDirectories(folder.parent_path());
  const TemporaryDirectory notes;
  std::map<std::string, std::string> environment = environmentFor(options, folder);
  environment["REWARP_NOTES_DIR"] = notes.path();

  HarnessReport report{.command = options.command, .mode = options.mode};
  report.status = runChild(options.command, environment, options.outputToErrors);
  readNotes(notes.path(), report);
  report.kernels = runtime::Tally::read(notes.path());
  for (CapturedExtension& extension : report.extensions) extension.spec = writeSpec(extension, folder);
  for (const fs::path& claim : filesIn(notes.path(), ".launch")) {
    options.progress("verifying " + claim.stem().string());
    report.checks.push_back(checkLaunch(folder / kLaunches / claim.stem()));
  }
  return report;
}

}  // namespace rewarp::port
