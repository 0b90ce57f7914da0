#include "cudart/allocator.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <set>

#include "cudart/settings.h"
#include "cudart/state.h"
#include "cudart/tensors.h"

namespace rewarp::cudart {
namespace {

/// The room on each side grows with the size, as a stencil strays by a row. A block of threads may overrun the least.
constexpr size_t kLeastPadding = size_t{4} << 10;
constexpr size_t kMostPadding = size_t{1} << 20;
constexpr size_t kHugePage = size_t{2} << 20;
/// No two bytes are alike, so that no fill makes it.
constexpr uint8_t kUnwritten[] = {0xa7, 0x5e, 0xc3, 0x7f, 0x91, 0x2d, 0xf6, 0x7b};

struct Free {
  void operator()(void* block) const { std::free(block); }
};

struct Entry {
  Allocation allocation;
  std::unique_ptr<void, Free> block;  ///< Null for what was adopted.
  std::shared_ptr<Usage> usage;
};

using Entries = std::map<const std::byte*, Entry>;

Entries entries;
std::set<std::pair<size_t, const std::byte*>> bySize;
uint64_t lastNumber = 0;
size_t usedBytes = 0;

void insert(Entry entry) {
  Allocation& allocation = entry.allocation;
  if (allocation.kind != MemoryKind::Variable && allocation.number == 0) allocation.number = ++lastNumber;
  if (entry.block) usedBytes += allocation.size;
  if (entry.usage) entry.usage->high = std::max<uint64_t>(entry.usage->high, entry.usage->current += allocation.size);
  bySize.emplace(allocation.size, allocation.data);
  entries.emplace(allocation.data, std::move(entry));
}

Entries::node_type extract(Entries::iterator position) {
  const Entry& entry = position->second;
  if (entry.block) usedBytes -= entry.allocation.size;
  if (entry.usage) entry.usage->current -= entry.allocation.size;
  bySize.erase({entry.allocation.size, entry.allocation.data});
  return entries.extract(position);
}

const OnReset kOnReset([] {
  const auto lock = lockState();
  for (auto next = entries.begin(); next != entries.end();) {
    const auto position = next++;
    const Entry& entry = position->second;
    if (entry.allocation.kind != MemoryKind::Variable && !entry.usage) extract(position);
  }
});

std::byte* alignUp(std::byte* address, size_t alignment) {
  return address + (-reinterpret_cast<uintptr_t>(address) & (alignment - 1));
}

void preferHugePages(std::byte* data, size_t size) {
  std::byte* first = alignUp(data, kHugePage);
  if (size >= 2 * kHugePage) madvise(first, (data + size - first) / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace

std::byte* allocate(size_t size, MemoryKind kind, std::string_view origin, unsigned flags,
                    std::shared_ptr<Usage> usage) {
  const bool marked = settings().marksUnwritten && kind == MemoryKind::Device;
  require(size <= freeMemory(), cudaErrorMemoryAllocation);
  const size_t padding = std::clamp(size / 4, kLeastPadding, kMostPadding);
  std::unique_ptr<void, Free> block(std::calloc(size + 2 * padding + kAllocationAlignment, 1));
  require(block != nullptr, cudaErrorMemoryAllocation);
  std::byte* data = alignUp(static_cast<std::byte*>(block.get()) + padding, kAllocationAlignment);
  preferHugePages(data, size);
  for (size_t i = 0; marked && i < size; i += sizeof kUnwritten) std::memcpy(data + i, kUnwritten, sizeof kUnwritten);

  const auto lock = lockState();
  insert({{data, size, kind, origin, flags}, std::move(block), std::move(usage)});
  return data;
}

bool adopt(Allocation allocation) {
  const auto lock = lockState();
  if (const auto after = entries.lower_bound(allocation.data + allocation.size); after != entries.begin()) {
    const Allocation& before = std::prev(after)->second.allocation;
    if (before.data + before.size > allocation.data) return false;
  }
  insert({allocation});
  return true;
}

bool release(const void* start) {
  Entries::node_type freedWithoutLock;
  const auto lock = lockState();
  const auto found = entries.find(static_cast<const std::byte*>(start));
  if (found != entries.end()) freedWithoutLock = extract(found);
  return !freedWithoutLock.empty();
}

void padToWord(const void* start) {
  const auto lock = lockState();
  const auto found = entries.find(static_cast<const std::byte*>(start));
  if (found == entries.end() || !found->second.block) return;
  Entry entry = std::move(extract(found).mapped());
  entry.allocation.size += -entry.allocation.size % 4;
  insert(std::move(entry));
}

std::optional<Allocation> findAllocation(const void* pointer) {
  const auto* address = static_cast<const std::byte*>(pointer);
  const auto lock = lockState();
  const auto after = entries.upper_bound(address);
  if (after == entries.begin()) return findTensorStorage(address);
  const Allocation& allocation = std::prev(after)->second.allocation;
  return allocation.holds(address, 0) ? std::optional(allocation) : findTensorStorage(address);
}

std::vector<Allocation> allocations(size_t minimumSize) {
  std::vector<Allocation> found;
  const auto lock = lockState();
  for (auto next = bySize.lower_bound({minimumSize, nullptr}); next != bySize.end(); ++next) {
    found.push_back(entries.at(next->second).allocation);
  }
  listTensorStorages(minimumSize, found);
  return found;
}

bool isUnwritten(const Allocation& allocation) {
  // The data of a smaller one could match by chance.
  if (!settings().marksUnwritten || allocation.kind != MemoryKind::Device || allocation.size < 4) return false;
  const size_t head = std::min(allocation.size, sizeof kUnwritten);
  return std::memcmp(allocation.data, kUnwritten, head) == 0 &&
         std::memcmp(allocation.data, allocation.data + head, allocation.size - head) == 0;
}

size_t totalMemory() {
  static const size_t total = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return total;
}

size_t freeMemory() {
  const size_t total = totalMemory();
  const auto lock = lockState();
  return total - std::min(usedBytes, total);
}

}  // namespace rewarp::cudart
