#include "backend/ascendc/model/chip/core.h"

#include <cstring>

#include "backend/ascendc/model/chip/memory.h"
#include "backend/ascendc/model/chip/trap.h"

namespace ascend_model {

Core::Core(int64_t index)
    : data(unifiedBufferOf(index)),
      unknown(kLargestUnifiedBuffer),
      isPadding(kLargestUnifiedBuffer),
      uses(kLargestUnifiedBuffer / kBlockBytes) {}

void Core::requireInside(const Local& view, int64_t offset, int64_t bytes) const {
  if (view.buffer < 0) fail("unallocated_tensor", "a tensor has no buffer");
  if (static_cast<size_t>(view.buffer) >= layout.buffers.size() ||
      layout.buffers[view.buffer].generation != view.generation) {
    fail("unallocated_tensor", "a tensor is used after its buffer was freed");
  }
  if (layout.buffers[view.buffer].state == Buffer::State::Queued) {
    fail("queue_order", "a tensor is used between EnQue and DeQue");
  }
  if (offset < view.offset || offset + bytes > roundUp(view.offset + view.bytes, kBlockBytes)) {
    fail("out_of_bounds", "it reaches byte %ld of a local tensor that has %ld", offset + bytes - view.offset,
         view.bytes);
  }
}

void Core::touch(int64_t offset, int64_t bytes, Access access) {
  for (int64_t slot = offset / kBlockBytes; slot < divideUp(offset + bytes, kBlockBytes); ++slot) {
    pipes.check(uses[slot], access, "the Unified Buffer");
    pipes.record(uses[slot], access);
  }
}

void Core::poison(int64_t offset, int64_t bytes) {
  std::memset(data + offset, kPoison, bytes);
  std::memset(unknown.data() + offset, 0xff, bytes);
  std::memset(isPadding.data() + offset, 0, bytes);
}

Local Core::viewAt(uint64_t address, Type type) const {
  const auto offset = static_cast<int64_t>(address - reinterpret_cast<uintptr_t>(data));
  for (size_t i = 0; i < layout.buffers.size(); ++i) {
    const Buffer& buffer = layout.buffers[i];
    if (offset < buffer.offset || offset >= buffer.offset + buffer.bytes || buffer.state == Buffer::State::Free)
      continue;
    return {type, static_cast<int32_t>(i), buffer.generation, offset, buffer.offset + buffer.bytes - offset};
  }
  fail("unallocated_tensor", "an address is in no buffer that the kernel holds");
}

Core*& runningCore() {
  static Core* core = nullptr;
  return core;
}

Core& enter(const Site& site) {
  context().site = site;
  if (runningCore() == nullptr) fail("kernel_kind", "only a vector or cube kernel can call this");
  return *runningCore();
}

Core& issue(const Site& site, pipe_t pipe) {
  Core& core = enter(site);
  core.pipes.issue(pipe);
  return core;
}

void requireAligned(const Local& view, int64_t alignment) {
  if (view.offset % alignment == 0) return;
  fail("misaligned", "a local tensor starts %ld bytes past a multiple of %ld", view.offset % alignment, alignment);
}

void failOnUnknown(bool isPadding, const char* use, int64_t element) {
  if (isPadding) {
    fail("padding_used", "it %s element %ld, which comes from the padding that fills a copy's block to 32 bytes", use,
         element);
  }
  fail("uninitialized_read", "it %s element %ld, which comes from memory that nothing has written", use, element);
}

}  // namespace ascend_model
