#include "cudart/graph_memory.h"

#include <unordered_map>
#include <utility>

#include "cudart/allocator.h"
#include "cudart/state.h"

namespace rewarp::cudart {
namespace {

struct Entry {
  std::weak_ptr<GraphMemory> memory;
  std::shared_ptr<GraphMemory> whileAllocated;
};

std::unordered_map<const void*, Entry> entries;

const OnReset kOnReset([] {
  decltype(entries) droppedWithoutLock;
  const auto lock = lockState();
  droppedWithoutLock.swap(entries);
});

}  // namespace

GraphMemory::GraphMemory(size_t size) : size(size), data(allocate(size, MemoryKind::Device, "cudaMallocAsync")) {}

GraphMemory::~GraphMemory() {
  auto lock = lockState();
  entries.erase(data);
  lock.unlock();
  release(data);
}

std::shared_ptr<GraphMemory> GraphMemory::create(size_t size) {
  require(size != 0);
  auto memory = std::make_shared<GraphMemory>(size);
  const auto lock = lockState();
  entries[memory->data] = {memory};
  return memory;
}

std::shared_ptr<GraphMemory> GraphMemory::find(const void* start) {
  const auto lock = lockState();
  const auto found = entries.find(start);
  return found == entries.end() ? nullptr : found->second.memory.lock();
}

HostCall GraphMemory::marking(bool isAllocated) {
  const auto mark = [self = shared_from_this(), isAllocated] {
    const auto lock = lockState();
    entries[self->data].whileAllocated = isAllocated ? self : nullptr;
  };
  return {.function = mark, .mayWait = false};
}

}  // namespace rewarp::cudart
