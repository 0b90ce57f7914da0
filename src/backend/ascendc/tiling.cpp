#include "backend/ascendc/tiling.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "backend/ascendc/port.h"
#include "backend/ascendc/project/templates.h"
#include "runtime/tuned.h"
#include "support/hash.h"

// The estimates come from the very code that the project's host runs.
#include "backend/ascendc/project/templates/tile-split.h.in"
#include "machine/ascend_chips.h"
#include "support/variables.h"

namespace rewarp::ascendc {
namespace {

using runtime::Parameters;
using runtime::valueOr;

constexpr const char* kLimitsFile = "tile-limits.h";
constexpr int64_t kDoubleBuffering = 2;
constexpr int64_t kMostBlocks = 65535;

struct Range {
  std::string_view name;
  int64_t unit;
  int64_t most;
};

constexpr Range kRanges[] = {
    {"tile", tiles::kRepeat, tiles::kLongestTile}, {"buffers", 1, 4}, {"cores", 1, kMostBlocks}};

/// 0 for any other text.
int64_t positiveNumberIn(std::string_view digits) {
  int64_t value = 0;
  return std::from_chars(digits.begin(), digits.end(), value).ptr == digits.end() && value > 0 ? value : 0;
}

runtime::Tuned storeOf(const Operator& op) {
  Hasher identity;
  identity.add(op.architecture).add(op.source);
  for (const auto& [name, text] : op.files) {
    if (name != kLimitsFile) identity.add(text);
  }
  return runtime::Tuned(identity.digest());
}

[[noreturn]] void doesNotFit(const Operator& op, int64_t tile, int64_t buffers, int64_t fitting) {
  throw Error(
      Failure::Unsupported,
      Diagnostic{.code = "exceeds_limit",
                 .message = fmt::format("with buffers={}, tiles of {} elements do not fit `{}` in the {} bytes of "
                                        "the Unified Buffer; {}",
                                        buffers, tile, op.name, assumedChip().bufferBytes,
                                        fitting == 0 ? "buffers=2 would" : fmt::format("tile={} would", fitting))});
}

void estimate(Operator::Kernel& kernel, std::span<const int64_t> values, int64_t cores, int64_t tile) {
  // The host refuses a launch whose sizes overflow.
  const auto extentOf = [&](const intent::Size& size) { return std::max<int64_t>(size.at(values).value_or(0), 0); };
  Operator::Use& use = kernel.use;
  use.longest = 1;
  for (const intent::Size& lane : kernel.lanes) use.longest = std::max(use.longest, extentOf(lane));
  use.rows = extentOf(kernel.rows);
  const tiles::Split split = tiles::Cut(cores, tile, use.longest, use.rows, extentOf(kernel.length));
  use.tile = split.tile;
  use.step = split.step;
  use.blocks = split.blocks;
  use.bufferBytes = use.heldTiles * split.tile * 4;
}

}  // namespace

AssumedChip assumedChip() {
  constexpr machine::AscendChip kChip = machine::kAscendA2;
  const int64_t cubeCores =
      countFromEnvironment("REWARP_NPU_CORES", kMostBlocks, "give the number of cube cores").value_or(kChip.cubeCores);
  return {cubeCores * machine::AscendChip::kVectorCoresPerCube, kChip.unifiedBufferBytes};
}

Parameters parseLimits(std::string_view text) {
  Parameters limits;
  for (bool hasMore = text != "derived"; hasMore;) {
    const std::string_view item = text.substr(0, text.find(','));
    hasMore = item.size() < text.size();
    text.remove_prefix(item.size() + (hasMore ? 1 : 0));
    const size_t equals = std::min(item.find('='), item.size());
    const std::string_view digits = item.substr(std::min(equals + 1, item.size()));
    const Range* range = std::ranges::find(kRanges, item.substr(0, equals), &Range::name);
    const int64_t value = positiveNumberIn(digits);
    if (range != std::end(kRanges) && value > 0 && value <= range->most && value % range->unit == 0 &&
        limits.emplace(range->name, value).second) {
      continue;
    }
    throw Error(Failure::BadInput,
                Diagnostic{.code = "bad_usage",
                           .message = fmt::format("--npu-tiling or $REWARP_NPU_TILING cannot have `{}`", item),
                           .suggestedFix = "give `derived`, or any of tile=N (a multiple of 64 up to 4032), buffers=N "
                                           "(1 to 4) and cores=N, once each and between commas"});
  }
  return limits;
}

std::string printLimits(const Parameters& limits) {
  std::string text;
  for (const auto& [name, value] : limits) text += fmt::format("{}{}={}", text.empty() ? "" : ",", name, value);
  return text.empty() ? "derived" : text;
}

Parameters keptLimits(const Operator& op) { return storeOf(op).find({}); }

void keepLimits(const Operator& op, const Parameters& limits) { storeOf(op).keep({}, limits); }

void applyLimits(Operator& op, const Parameters& limits, const ir::Kernel& kernel, const Case& launch) {
  const int64_t tile = valueOr(limits, "tile", tiles::kLongestTile);
  const int64_t buffers = valueOr(limits, "buffers", kDoubleBuffering);
  const int64_t coreLimit = valueOr(limits, "cores", kMostBlocks);
  op.files[kLimitsFile] = fillTemplate(
      kLimitsFile,
      {{"TILE", std::to_string(tile)}, {"BUFFERS", std::to_string(buffers)}, {"CORES", std::to_string(coreLimit)}});

  const int64_t cores = std::min(coreLimit, assumedChip().vectorCores);
  std::vector<int64_t> values =
      withQuotients(op.plan, shapeOf(kernel, launch).values(kernel)).value_or(std::vector<int64_t>());
  if (!values.empty()) values.push_back(cores);
  int64_t longestFitting = 0;
  for (Operator::Kernel& stage : op.kernels) {
    if (stage.isCube) {
      stage.use.blocks = tiles::DivideUp(cores, 2);
      continue;
    }
    stage.use.buffers = buffers;
    stage.use.heldTiles = tiles::HeldTiles(stage.tiles, stage.staging, buffers);
    const int64_t fitting = tiles::FittingTile(assumedChip().bufferBytes, stage.use.heldTiles);
    if (fitting == 0) doesNotFit(op, tiles::kRepeat, buffers, 0);
    longestFitting = std::max(longestFitting, fitting);
    estimate(stage, values, cores, std::min(tile, fitting));
  }
  if (limits.contains("tile") && longestFitting != 0 && tile > longestFitting)
    doesNotFit(op, tile, buffers, longestFitting);
}

Parameters parametersOf(const Operator& op) {
  Parameters parameters;
  const auto raise = [&](const char* name, int64_t value) { parameters[name] = std::max(parameters[name], value); };
  for (const Operator::Kernel& kernel : op.kernels) {
    raise("cores", kernel.use.blocks * (kernel.isCube ? 2 : 1));
    if (kernel.isCube) continue;
    raise("tile", kernel.use.tile);
    raise("buffers", kernel.use.buffers);
  }
  return parameters;
}

std::vector<Parameters> limitsAround(const Operator& derived, bool isExhaustive) {
  std::vector<Parameters> all(1);
  const Parameters parameters = parametersOf(derived);
  for (const auto& [name, unit, most] : kRanges) {
    const int64_t value = valueOr(parameters, name, 0);
    if (value == 0) continue;
    // The derived tile and cores are the most that there is room and work for.
    std::vector<int64_t> others =
        name == "buffers" ? std::vector<int64_t>{1, 3, 4} : std::vector<int64_t>{value / 2, value / 4, value / 8};
    if (!isExhaustive) others.pop_back();
    for (int64_t& other : others) other = std::max(other / unit * unit, unit);
    others.erase(std::unique(others.begin(), others.end()), others.end());
    std::erase(others, value);
    for (size_t base = 0, bases = isExhaustive ? all.size() : 1; base < bases; ++base) {
      for (const int64_t other : others) all.emplace_back(Parameters(all[base])).emplace(name, other);
    }
  }
  return all;
}

}  // namespace rewarp::ascendc
