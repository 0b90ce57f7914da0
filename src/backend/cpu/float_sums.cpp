#include "backend/cpu/float_sums.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

namespace rewarp::cpu {
namespace {

using Run = abi::FloatQueue::Run;

constexpr uint64_t kFewestBytes = 256 << 10;
constexpr uint64_t kMostBytes = 8 << 20;
constexpr size_t kHugePage = 2 << 20;

/// The most that one compare-and-swap replaces, which costs little more than one for a single float.
using Quad = float __attribute__((vector_size(16)));
using QuadBits = unsigned __int128;
constexpr size_t kQuadFloats = sizeof(Quad) / sizeof(float);

bool isNothing(float addend) { return std::bit_cast<uint32_t>(addend) == std::bit_cast<uint32_t>(-0.0F); }

Quad loadQuad(const float* first) {
  Quad quad;
  std::memcpy(&quad, first, sizeof quad);
  return quad;
}

void addQuadAtomically(float* first, Quad addend) {
  const auto half = [&](int i) { return __atomic_load_n(reinterpret_cast<uint64_t*>(first) + i, __ATOMIC_RELAXED); };
  for (QuadBits expected = QuadBits{half(1)} << 64 | half(0);;) {
    const auto sum = std::bit_cast<QuadBits>(std::bit_cast<Quad>(expected) + addend);
    const QuadBits found = __sync_val_compare_and_swap(reinterpret_cast<QuadBits*>(first), expected, sum);
    if (found == expected) return;
    expected = found;
  }
}

}  // namespace

void addAtomically(float* first, std::span<const float> addends) {
  for (size_t i = 0; i < addends.size();) {
    const bool startsQuad = reinterpret_cast<uintptr_t>(first + i) % sizeof(Quad) == 0;
    if (startsQuad && i + kQuadFloats <= addends.size() &&
        std::ranges::none_of(addends.subspan(i, kQuadFloats), isNothing)) {
      addQuadAtomically(first + i, loadQuad(&addends[i]));
      i += kQuadFloats;
    } else {
      if (!isNothing(addends[i])) std::atomic_ref(first[i]).fetch_add(addends[i], std::memory_order_relaxed);
      ++i;
    }
  }
}

PendingSums::PendingSums(uint64_t cacheBytes)
    : slots_(std::bit_floor(std::clamp(cacheBytes, kFewestBytes, kMostBytes)) / sizeof(Line)),
      tags_(std::make_unique<uintptr_t[]>(slots_)),
      memory_(slots_ * sizeof(Line), kHugePage),
      lines_(reinterpret_cast<Line*>(memory_.data())),
      taken_(std::make_unique_for_overwrite<uint32_t[]>(slots_)) {
  madvise(memory_.data(), memory_.size(), MADV_HUGEPAGE);
}

void PendingSums::emptyQueue() {
  const std::span runs(queue.runs, queue.size);
  for (const Run& run : runs) prefetch(run);
  for (const Run& run : runs) add(run);
  queue.size = 0;
}

void PendingSums::prefetch(const Run& run) const {
  const auto first = reinterpret_cast<uintptr_t>(run.first);
  __builtin_prefetch(&tags_[slotOf(first)]);
  for (uintptr_t line = first & -sizeof(Line); line < first + run.count * sizeof(float); line += sizeof(Line))
    __builtin_prefetch(&lines_[slotOf(line)]);
}

void PendingSums::add(const Run& run) {
  auto address = reinterpret_cast<uintptr_t>(run.first);
  std::span<const float> addends(run.addends, run.count);
  while (!addends.empty()) {
    const size_t skipped = address % sizeof(Line) / sizeof(float);
    const size_t count = std::min(addends.size(), kFloats - skipped);
    float* sums = lineFor(address - skipped * sizeof(float)).data() + skipped;
    size_t i = 0;
    for (; i + kQuadFloats <= count; i += kQuadFloats) {
      const Quad sum = loadQuad(sums + i) + loadQuad(&addends[i]);
      std::memcpy(sums + i, &sum, sizeof sum);
    }
    for (; i < count; ++i) sums[i] += addends[i];
    address += count * sizeof(float);
    addends = addends.subspan(count);
  }
}

PendingSums::Line& PendingSums::lineFor(uintptr_t address) {
  const uint32_t slot = slotOf(address);
  if (tags_[slot] != address + 1) [[unlikely]] {
    if (tags_[slot] == 0) {
      taken_[takenCount_++] = slot;
    } else {
      send(slot);
    }
    tags_[slot] = address + 1;
    lines_[slot].fill(-0.0F);
  }
  return lines_[slot];
}

void PendingSums::send(uint32_t slot) { addAtomically(std::bit_cast<float*>(tags_[slot] - 1), lines_[slot]); }

void PendingSums::flush() {
  emptyQueue();
  for (const uint32_t slot : std::span(taken_.get(), takenCount_)) {
    send(slot);
    tags_[slot] = 0;
  }
  takenCount_ = 0;
}

}  // namespace rewarp::cpu
