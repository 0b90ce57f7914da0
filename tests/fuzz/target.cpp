#include "target.h"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "support/diagnostic_json.h"
#include "support/diagnostic_text.h"
#include "support/files.h"

namespace rewarp::fuzz {

namespace fs = std::filesystem;

const std::vector<Target>& allTargets() {
  static const std::vector<Target> all = [] {
    std::vector<Target> targets;
    for (const auto group : {irTargets, ptxTargets, specTargets, planTargets, toolTargets}) {
      std::ranges::copy(group(), std::back_inserter(targets));
    }
    return targets;
  }();
  return all;
}

const Target& targetNamed(std::string_view name) {
  const auto found = std::ranges::find(allTargets(), name, &Target::name);
  if (found == allTargets().end()) throw std::invalid_argument("no target is named " + std::string(name));
  return *found;
}

std::optional<std::string> refusalOf(const Target& target, std::string_view input) {
  try {
    target.check(input);
    return std::nullopt;
  } catch (const Refusal& refusal) {
    return refusal.message;
  }
}

void require(bool condition, std::string_view property) {
  if (!condition) throw std::logic_error("it is not so that " + std::string(property));
}

void refuse(const Error& error) {
  require(error.failure() == Failure::BadInput || error.failure() == Failure::Unsupported,
          std::string("the input is at fault in: ") + error.what());
  std::vector<Diagnostic> diagnostics = error.diagnostics();
  for (const Diagnostic& diagnostic : diagnostics) {
    require(!diagnostic.code.empty() && !diagnostic.message.empty(), "a diagnostic has a code and a message");
  }
  require(parseDiagnosticsJson(printDiagnosticsJson(diagnostics)).has_value(), "diagnostics survive JSON");
  // Rendering opens the files that diagnostics name, and a mutant may name any.
  for (Diagnostic& diagnostic : diagnostics) {
    diagnostic.location.file.clear();
    diagnostic.related.clear();
  }
  require(!renderDiagnostics(diagnostics).empty(), "diagnostics can be shown");
  throw Refusal{diagnostics.front().message};
}

Inputs projectFiles(const fs::path& folder, std::string_view ending) {
  std::set<fs::path> paths;
  for (const fs::path& path : fs::recursive_directory_iterator(REWARP_SOURCE_DIR / folder)) {
    if (path.native().ends_with(ending)) paths.insert(path);
  }
  Inputs inputs(paths.size());
  std::ranges::transform(paths, inputs.begin(), [](const fs::path& path) { return readFile(path); });
  return inputs;
}

Inputs seedsIn(std::string_view name, std::string_view separator) {
  Inputs seeds = split(readFile(fs::path(REWARP_SOURCE_DIR "/tests/fuzz/seeds") / name), separator);
  std::erase(seeds, "");
  return seeds;
}

Inputs split(std::string_view text, std::string_view separator) {
  Inputs parts;
  for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  parts.emplace_back(text);
  return parts;
}

Inputs operator+(Inputs a, const Inputs& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

fs::path scratchFile(const fs::path& name, std::string_view contents) {
  static const TemporaryDirectory scratch;
  fs::path path = scratch.path() / name;
  createDirectories(path.parent_path());
  writeFile(path, contents);
  return path;
}

}  // namespace rewarp::fuzz
