#include "runtime/heap.h"

#include <algorithm>

namespace rewarp::runtime {
namespace {

constexpr uint64_t kAlignment = 16;

uint64_t footprint(uint64_t size) { return std::max(size, kAlignment); }

}  // namespace

std::byte* Heap::allocate(uint64_t size) {
  const std::scoped_lock lock(mutex_);
  if (footprint(size) > room_) return nullptr;
  AlignedBytes bytes(size, kAlignment);
  std::byte* address = bytes.data();
  live_.emplace(address, std::move(bytes));
  room_ -= footprint(size);
  return address;
}

bool Heap::free(std::byte* address) {
  const std::scoped_lock lock(mutex_);
  const auto node = live_.extract(address);
  if (node) room_ += footprint(node.mapped().size());
  return !node.empty();
}

std::vector<Buffer> Heap::buffers() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Buffer> buffers;
  buffers.reserve(live_.size());
  for (const auto& [address, bytes] : live_) buffers.push_back({"heap", address, bytes.size()});
  return buffers;
}

}  // namespace rewarp::runtime
