// What other tools write: captures of a machine, a profiler's files, and an operator library's definitions and lock.

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "machine/capture/json.h"
#include "machine/derive.h"
#include "port/operators/definition/definition.h"
#include "port/operators/lock.h"
#include "port/profile/reader.h"
#include "support/csv.h"
#include "support/diagnostic_json.h"
#include "target.h"

namespace rewarp::fuzz {
namespace {

/// Parts an input that stands for several files.
constexpr std::string_view kNextFile = "\n----\n";

Inputs captureSeeds() { return projectFiles("tests/fixtures/shapes", ".txt") + projectFiles("shapes", ".json"); }

void checkCapture(std::string_view text) {
  using namespace machine;
  const Capture capture = mayRefuse([&] { return readCapture(scratchFile("capture", text), std::nullopt); });
  require(!capture.devices.empty(), "a capture has a device");
  for (const auto& [label, shape] : capture.devices) {
    const std::string saved = dumpJson(toJson(shape));
    require(dumpJson(toJson(parseShapeJson(saved, "saved").devices.at(0).shape)) == saved, "its JSON reads back");
    for (size_t op = 0; op < kOperatorNames.size(); ++op) {
      attempt([&, &shape = shape] { derive(shape, {.op = static_cast<Operator>(op), .type = DataType::Float32}); });
    }
  }
}

Inputs profileSeeds() { return seedsIn("profiles.txt"); }

void checkProfile(std::string_view text) {
  Inputs files = split(text, kNextFile);
  files.resize(3);
  const std::filesystem::path folder =
      scratchFile(std::filesystem::path("profile") / port::kProfilerOutput, files[0]).parent_path();
  std::filesystem::remove_all(folder / "OPPROF");
  if (!files[1].empty()) scratchFile("profile/OPPROF/OpBasicInfo.csv", files[1]);
  if (!files[2].empty()) scratchFile("profile/OPPROF/PipeUtilization.csv", files[2]);

  const port::Profile profile = mayRefuse([&] { return port::readProfile(folder); });
  for (const double seconds : profile.secondsPerCall())
    require(seconds > 0 && std::isfinite(seconds), "a call takes time");
  for (const port::ProfiledLaunch& launch : profile.launches) {
    require(!launch.kernel.empty(), "a launch has a name");
    for (const auto& [table, metrics] : launch.metrics) {
      for (const auto& [column, metric] : metrics) {
        require(std::isfinite(metric.mean) && std::isfinite(metric.most) && metric.cores > 0, "a metric is a number");
      }
    }
  }
}

Inputs csvSeeds() {
  return profileSeeds() + Inputs{"\x1b[1;32mdevice\x1b[0m, \"a \"\"b\"\", c\" ,,\r\n\r\ncard0,35.5\n"};
}

void checkCsv(std::string_view text) {
  uint32_t line = 0;
  for (const CsvRow& row : parseCsv(text)) {
    require(std::exchange(line, row.line) < row.line, "rows are in order");
    std::string quoted;
    for (const std::string& cell : row.cells) {
      require(std::isfinite(numberInCell(cell).value_or(0)), "a number is finite");
      quoted += '"';
      for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
      quoted += "\",";
    }
    // Dropping quotes may have joined the halves of a colour's code.
    if (quoted.find('\x1b') != std::string::npos) continue;
    require(parseCsv(quoted).at(0).cells == row.cells, "a row reads back the same in quotes");
  }
}

Inputs definitionSeeds() { return seedsIn("definitions.txt"); }

void checkDefinition(std::string_view text) {
  using namespace port::operators;
  Inputs files = split(text, kNextFile);
  files.resize(2);
  const auto read = [&](const std::string& path) -> std::optional<std::string> {
    if (path == "op/def.cpp") return files[0];
    return path == "op/shared.h" ? std::optional(files[1]) : std::nullopt;
  };
  try {
    for (const Definition& definition : readDefinitions("op/def.cpp", read)) {
      for (const auto& [chips, operands, combinations] : definition.variants) {
        for (const auto& [dtypes, formats] : combinations) {
          require(dtypes.size() == operands.size() && formats.size() == operands.size(), "a row has each operand");
        }
      }
    }
  } catch (const Unreadable& reason) {
    throw Refusal{reason.what()};
  }
}

Inputs lockSeeds() { return seedsIn("locks.txt"); }

void checkLock(std::string_view text) {
  using namespace port::operators;
  const Lock lock = mayRefuse([&] { return loadLock(scratchFile("library.lock", text)); });
  for (const HotEntry& entry : lock.hotset) {
    require(std::ranges::count(lock.sources, entry.source, &Source::id) == 1, "an entry has one source");
    for (const std::filesystem::path path : entry.paths) {
      require(path.is_relative() && std::ranges::count(path, "..") == 0, "a path stays in its source");
    }
  }
}

}  // namespace

std::vector<Target> toolTargets() {
  return {{"capture", captureSeeds, checkCapture, 500},
          {"profile", profileSeeds, checkProfile, 500},
          {"csv", csvSeeds, checkCsv, 1000},
          {"definition", definitionSeeds, checkDefinition, 2000},
          {"lock", lockSeeds, checkLock, 500}};
}

}  // namespace rewarp::fuzz
