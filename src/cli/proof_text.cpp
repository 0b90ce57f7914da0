#include "cli/proof_text.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/console.h"
#include "port/session/retention.h"
#include "port/spec/npy.h"
#include "support/files.h"

namespace rewarp::cli {
namespace {

std::string placeOf(const SourceLocation& location) {
  if (location.line == 0) return {};
  return fmt::format(" ({}:{})", std::filesystem::path(location.file).filename().string(), location.line);
}

}  // namespace

std::string describeAgreement(bool isExact, double errorProbability) {
  const char* sense = isExact ? "bit for bit" : "over the reals";
  if (errorProbability == 0) return sense;
  return fmt::format("{}, with an error probability below 1e{:.0f}", sense,
                     std::floor(std::log10(errorProbability)) + 1);
}

std::string describe(const std::vector<port::FloatDifference>& differences) {
  std::string text;
  for (const port::FloatDifference& difference : differences) {
    text += row(difference.changesRange ? "range" : "rounding", difference.text + placeOf(difference.location));
  }
  return text;
}

std::string describe(const port::NoProof& obstacle) {
  return obstacle.reason + placeOf(obstacle.location) + (obstacle.isBudget ? "; --proof-time allows more" : "");
}

SavedInput::SavedInput(const port::Workload& input, std::filesystem::path folder) {
  const bool isRecord = folder.empty();
  if (isRecord) {
    folder = port::nameSession(".rewarp/counterexamples");
    port::createRecordFolder(folder);
  }
  createDirectories(folder);
  for (const port::Tensor& tensor : input.tensors) {
    if (!tensor.initialized) continue;
    files.emplace_back(tensor.name, folder / (tensor.name + ".npy"));
    port::writeNpy(files.back().second, tensor);
  }
  if (!isRecord) return;
  port::sealRecord(folder);
  port::pruneRecords(folder, port::Retention::fromEnvironment());
}

std::string SavedInput::flags() const {
  std::string text;
  for (const auto& [tensor, path] : files) {
    text += (text.empty() ? "--input " : " --input ") + quoteForShell(tensor + "=" + path.string());
  }
  return text;
}

port::Json SavedInput::toJson() const {
  port::Json inputs = port::Json::object();
  for (const auto& [tensor, path] : files) inputs[tensor] = path;
  return inputs;
}

}  // namespace rewarp::cli
