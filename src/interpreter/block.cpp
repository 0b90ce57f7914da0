#include "interpreter/block.h"

#include <algorithm>

namespace rewarp::interpreter {

std::strong_ordering compareProgress(const Code& code, const Block& block, const Thread& a, const Thread& b) {
  // A loop is numbered after those around it.
  uint32_t loop = code[a.site].loop;
  for (uint32_t other = code[b.site].loop; loop != other;) {
    uint32_t& inner = loop > other ? loop : other;
    inner = code.loops[inner].parent;
  }
  for (uint32_t depth = 0; depth < code.loops[loop].depth; ++depth) {
    const auto order =
        block.iterations[a.index * code.loopDepth + depth] <=> block.iterations[b.index * code.loopDepth + depth];
    if (std::is_neq(order)) return order;
  }
  return a.site <=> b.site;
}

Dim3 positionOf(uint64_t index, Dim3 extents) {
  const uint64_t row = index / extents.x;
  return {static_cast<uint32_t>(index % extents.x), static_cast<uint32_t>(row % extents.y),
          static_cast<uint32_t>(row / extents.y)};
}

BlockSequence::BlockSequence(Dim3 grid, const Options& options)
    : gridSize_(grid.count()), seed_(options.seed), chosen_(options.blocks) {
  if (std::ranges::any_of(chosen_, [&](uint64_t index) { return index >= gridSize_; })) {
    internalError("a block to interpret is outside the grid");
  }
}

// A GPU starts blocks roughly in order and look-back scans rely on it, so a seed only mixes near neighbours.
uint64_t BlockSequence::operator[](uint64_t started) const {
  constexpr uint64_t kGroup = 16;
  if (!chosen_.empty()) return chosen_[started];
  if (seed_ == 0) return started;
  const uint64_t first = started / kGroup * kGroup;
  const uint64_t size = std::min(kGroup, gridSize_ - first);
  return first + size - 1 - (started + shuffleFor(first)) % size;
}

uint32_t BlockSequence::shuffleFor(uint64_t started) const {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  return (seed_ * kGoldenRatio * (2 * started + 1)) >> 32;
}

}  // namespace rewarp::interpreter
