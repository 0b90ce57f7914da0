// Reductions. Sums are added in the chip's order, and rounded at each step.
#include <algorithm>
#include <cmath>
#include <span>

#include "backend/ascendc/model/chip/lanes.h"
#include "backend/ascendc/model/chip/numbers.h"
#include "backend/ascendc/model/chip/trap.h"

namespace ascend_model {
namespace {

using AscendC::ReduceOrder;
using AscendC::ReduceType;

uint64_t add(Type type, uint64_t a, uint64_t b) {
  return isFloat(type) ? encode(type, decode(type, a) + decode(type, b)) : a + b;
}

uint64_t sumAsTree(Type type, std::span<const Lane> lanes) {
  if (lanes.size() == 1) return lanes[0].bits;
  const size_t half = std::bit_ceil(lanes.size()) / 2;
  return add(type, sumAsTree(type, lanes.first(half)), sumAsTree(type, lanes.subspan(half)));
}

/// The first of equals, or the first NaN.
size_t findExtreme(ReduceType kind, Type type, std::span<const Lane> lanes) {
  const auto isLess = [&](size_t a, size_t b) {
    if (isFloat(type)) return decode(type, lanes[a].bits) < decode(type, lanes[b].bits);
    if (isAmong(type, kSigned)) return integerOf(type, lanes[a].bits) < integerOf(type, lanes[b].bits);
    return lanes[a].bits < lanes[b].bits;
  };
  size_t best = 0;
  for (size_t i = 0; i < lanes.size(); ++i) {
    if (isFloat(type) && std::isnan(decode(type, lanes[i].bits))) return i;
    if (kind == ReduceType::MAX ? isLess(best, i) : isLess(i, best)) best = i;
  }
  return best;
}

/// A whole row may be undefined, as when the last tile has fewer rows; a row that is partly so is a mistake.
Lane reduceRow(ReduceType kind, Type type, const Lanes& lanes) {
  if (std::ranges::all_of(lanes, [](const Lane& lane) { return lane.unknown != 0; })) return lanes[0];
  requireKnown(lanes, "reduces");
  return {kind == ReduceType::SUM ? sumAsTree(type, lanes) : lanes[findExtreme(kind, type, lanes)].bits};
}

Offsets consecutive(int64_t start, int64_t size, size_t count) {
  Offsets offsets(count);
  for (size_t i = 0; i < count; ++i) offsets[i] = start + static_cast<int64_t>(i) * size;
  return offsets;
}

void spoilScratch(Core& core, ReduceType kind, const Local& scratch, int64_t repeats, bool wantsIndex) {
  const int64_t size = sizeOf(scratch.type);
  if ((kind == ReduceType::SUM) != is950()) return;
  int64_t bytes = 0;
  // Each round leaves a value, or a value and an index, for each repeat. An index needs every round's.
  for (int64_t left = repeats, round = 0; round == 0 || (wantsIndex && (round == 1 || left > 1)); ++round) {
    if (round > 0) left = divideUp(2 * left * size, kRepeatBytes);
    bytes += roundUp((kind == ReduceType::SUM ? 1 : 2) * left * size, kBlockBytes);
  }
  requireAligned(scratch);
  core.requireInside(scratch, scratch.offset, 0);
  if (scratch.bytes < bytes) fail("scratch_budget", "it needs %ld bytes of scratch, and has %ld", bytes, scratch.bytes);
  core.touch(scratch.offset, bytes, Access::Write);
  core.poison(scratch.offset, bytes);
}

std::vector<int64_t> startRepeats(const Local& from, const Extent& extent) {
  requireType(from.type, kFloats);
  requireAligned(from);
  requireRange("repeatTime", extent.count, 0, UINT8_MAX);
  requireRange("dstRepStride", extent.strides[0].repeat, 0, UINT16_MAX);
  if (!hasWork(extent.count)) return {};
  return activeElements(extent.mask, kRepeatBytes / sizeOf(from.type));
}

}  // namespace

void reduce(const Site& site, ReduceType kind, const Local& to, const Local& from, const Local& scratch, int64_t count,
            bool wantsIndex) {
  Core& core = issue(site, PIPE_V);
  const Type type = from.type;
  const bool isSum = kind == ReduceType::SUM;
  requireType(type, kFloats, kIntegers32 | kIntegers64 | (isSum ? 0 : kIntegers16));
  requireAligned(from);
  requireAligned(to, (isSum ? 1 : 2) * sizeOf(type));
  if (!hasWork(count)) return;
  const Lanes lanes = load(core, from, count);
  requireKnown(lanes, "reduces");
  const int64_t width = kRepeatBytes / sizeOf(type);
  spoilScratch(core, kind, scratch, divideUp(count, width), wantsIndex);

  if (!isSum) {
    const size_t index = findExtreme(kind, type, lanes);
    return store(core, to, wantsIndex ? Lanes{lanes[index], {index}} : Lanes{lanes[index]});
  }
  const int64_t tree = is950() ? count : width;
  uint64_t sum = 0;
  for (int64_t first = 0; first < count; first += tree) {
    const uint64_t part = sumAsTree(type, std::span(lanes).subspan(first, std::min(tree, count - first)));
    sum = first == 0 ? part : add(type, sum, part);
  }
  store(core, to, Lanes{{sum}});
}

void reduceRepeats(const Site& site, ReduceType kind, const Local& to, const Local& from, const Extent& extent,
                   ReduceOrder order) {
  Core& core = issue(site, PIPE_V);
  const std::vector<int64_t> elements = startRepeats(from, extent);
  if (kind == ReduceType::SUM) order = ReduceOrder::ORDER_ONLY_VALUE;
  const int64_t size = sizeOf(to.type);
  const int64_t unit = order == ReduceOrder::ORDER_ONLY_VALUE   ? size
                       : order == ReduceOrder::ORDER_ONLY_INDEX ? 4
                                                                : 2 * size;
  requireAligned(to, unit);
  for (int64_t repeat = 0; repeat < extent.count && !elements.empty(); ++repeat) {
    const Lanes lanes = load(core, from, offsetsInRepeat(from.type, elements, repeat, extent.strides[1]));
    const Lane value = reduceRow(kind, from.type, lanes);
    Lanes results{value};
    if (order != ReduceOrder::ORDER_ONLY_VALUE) {
      Lane index{static_cast<uint64_t>(elements[findExtreme(kind, from.type, lanes)])};
      index.dependOn(value);
      results = order == ReduceOrder::ORDER_VALUE_INDEX   ? Lanes{value, index}
                : order == ReduceOrder::ORDER_INDEX_VALUE ? Lanes{index, value}
                                                          : Lanes{index, {}};
      results.resize(unit / size);
    }
    store(core, to, consecutive(repeat * extent.strides[0].repeat * unit, size, results.size()), results);
  }
}

void reduceBlocks(const Site& site, ReduceType kind, const Local& to, const Local& from, const Extent& extent) {
  Core& core = issue(site, PIPE_V);
  const std::vector<int64_t> elements = startRepeats(from, extent);
  const int64_t size = sizeOf(to.type);
  requireAligned(to, 8 * size);
  for (int64_t repeat = 0; repeat < extent.count; ++repeat) {
    const Lanes lanes = load(core, from, offsetsInRepeat(from.type, elements, repeat, extent.strides[1]));
    Lanes blocks[8];
    for (size_t i = 0; i < elements.size(); ++i) blocks[elements[i] * size / kBlockBytes].push_back(lanes[i]);
    for (int64_t block = 0; block < 8; ++block) {
      if (blocks[block].empty()) continue;
      store(core, to, {(repeat * extent.strides[0].repeat * 8 + block) * size},
            {reduceRow(kind, from.type, blocks[block])});
    }
  }
}

}  // namespace ascend_model
