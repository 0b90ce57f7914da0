// The vector operations that only move elements.
#include <algorithm>
#include <array>

#include "backend/ascendc/model/chip/lanes.h"
#include "backend/ascendc/model/chip/trap.h"

namespace ascend_model {
namespace {

constexpr int64_t kSide = 16;

Offsets readOffsets(Core& core, const Local& list, Type type, int64_t base, int64_t count) {
  requireAligned(list);
  const Lanes lanes = load(core, list, count);
  requireKnown(lanes, "takes an offset from");
  Offsets offsets(count);
  for (int64_t i = 0; i < count; ++i) {
    offsets[i] = base + static_cast<int64_t>(lanes[i].bits);
    if (offsets[i] % sizeOf(type) != 0) {
      fail("misaligned", "offsets count bytes, and %ld is no multiple of %ld", offsets[i], sizeOf(type));
    }
    if (is950() && sizeOf(type) <= 2) requireRange("an offset", offsets[i] - base, 0, (sizeOf(type) << 16) - 1);
  }
  return offsets;
}

/// The elements at `offsets` of one tensor may not lie among the first `count` of the other.
void requireApart(const Local& scattered, const Offsets& offsets, const Local& dense, int64_t count) {
  const auto [least, most] = std::ranges::minmax(offsets);
  Local used = scattered;
  used.offset += least;
  requireApart(dense, count * sizeOf(dense.type), used, most - least + sizeOf(dense.type), "the source");
}

}  // namespace

void gather(const Site& site, const Local& to, const Local& from, const Local& offsets, int64_t base, int64_t count) {
  Core& core = issue(site, PIPE_V);
  requireType(to.type, kMovable, kIntegers);
  requireAligned(to);
  requireAligned(from);
  if (!hasWork(count)) return;
  const Offsets sources = readOffsets(core, offsets, to.type, base, count);
  const Lanes lanes = load(core, from, sources);
  requireApart(from, sources, to, count);
  store(core, to, lanes);
}

void scatter(const Site& site, const Local& to, const Local& from, const Local& offsets, int64_t base, int64_t count) {
  Core& core = issue(site, PIPE_V);
  requireType(to.type, 0, kMovable | kIntegers);
  requireAligned(to);
  requireAligned(from);
  if (!hasWork(count)) return;
  Offsets targets = readOffsets(core, offsets, to.type, base, count);
  store(core, to, targets, load(core, from, count));
  requireApart(to, targets, from, count);
  std::ranges::sort(targets);
  if (std::ranges::adjacent_find(targets) != targets.end()) fail("bad_parameter", "two offsets are the same");
}

void broadcastToBlocks(const Site& site, const Local& to, const Local& from, int64_t repeats, Strides strides) {
  Core& core = issue(site, PIPE_V);
  requireType(to.type, kMovable, kIntegers);
  requireAligned(to);
  requireAligned(from);
  requireRange("repeatTime", repeats, 0, UINT8_MAX);
  requireRange("dstBlkStride", strides.block, 1, UINT16_MAX);
  if (!hasWork(repeats)) return;
  const Lanes sources = load(core, from, 8 * repeats);
  Offsets offsets;
  Lanes lanes;
  for (int64_t i = 0; i < 8 * repeats; ++i) {
    for (int64_t byte = 0; byte < kBlockBytes; byte += sizeOf(to.type)) {
      offsets.push_back((i / 8 * strides.repeat + i % 8 * strides.block) * kBlockBytes + byte);
      lanes.push_back(sources[i]);
    }
  }
  store(core, to, offsets, lanes);
  requireApart(to, offsets, from, 8 * repeats);
}

void transpose(const Site& site, const Local& to, const Local& from) {
  Core& core = issue(site, PIPE_V);
  requireType(to.type, kIntegers16 | typesOf(Type::Half));
  requireAligned(to);
  requireAligned(from);
  requireApartOrSame(to, kSide * kBlockBytes, from, kSide * kBlockBytes);
  const Lanes sources = load(core, from, kSide * kSide);
  Lanes lanes(sources.size());
  for (int64_t i = 0; i < kSide * kSide; ++i) lanes[i] = sources[i % kSide * kSide + i / kSide];
  store(core, to, lanes);
}

void transposeBlocks(const Site& site, Type type, const uint64_t* to, const uint64_t* from,
                     const BlockTransposition& shape) {
  Core& core = issue(site, PIPE_V);
  requireType(type, kFloats | (kIntegers & ~kIntegers64));
  const int64_t size = sizeOf(type);
  const int64_t columns = std::min(kSide, kBlockBytes / size);
  const auto blockAt = [&](uint64_t address, int64_t blocks, bool isHighHalf) {
    Local view = core.viewAt(address, type);
    requireAligned(view);
    const int64_t skipped = blocks * kBlockBytes + (size == 1 && isHighHalf ? kSide : 0);
    view.offset += skipped;
    view.bytes -= skipped;
    return view;
  };
  for (int64_t repeat = 0; repeat < shape.repeats; ++repeat) {
    // A single repeat starts one stride in.
    const int64_t step = shape.repeats == 1 ? 1 : repeat;
    std::array<Lanes, kSide> rows;
    for (int64_t i = 0; i < kSide; ++i) {
      rows[i] = load(core, blockAt(from[i], step * shape.fromStride, shape.fromHighHalf), columns);
    }
    for (int64_t i = 0; i < kSide; ++i) {
      Lanes lanes(columns);
      for (int64_t j = 0; j < columns; ++j) lanes[j] = rows[(i * columns + j) % kSide][(i * columns + j) / kSide];
      store(core, blockAt(to[i], step * shape.toStride, shape.toHighHalf), lanes);
    }
  }
}

}  // namespace ascend_model
