// TPipe, its queues and its events.
#include <algorithm>

#include "backend/ascendc/model/chip/core.h"
#include "backend/ascendc/model/chip/trap.h"

namespace ascend_model {
namespace {

using AscendC::HardEvent;
using AscendC::TPosition;
using State = Buffer::State;

constexpr size_t kMostBuffers = 64;
constexpr int64_t kMostBuffersAtPosition = 8;

int32_t addBuffer(Core& core, TPosition position, int64_t bytes) {
  Layout& layout = core.layout;
  if (core.kind == KernelKind::Cube) fail("kernel_kind", "a cube core has no Unified Buffer");
  requireRange("the length", bytes, 1, UINT32_MAX);
  if (layout.buffers.size() == kMostBuffers) fail("buffer_budget", "a kernel has at most %zu buffers", kMostBuffers);
  const Buffer buffer{layout.usedBytes, roundUp(bytes, kBlockBytes), position, State::Scratch, ++core.generations};
  layout.usedBytes += buffer.bytes;
  if (layout.usedBytes > usableBytes()) {
    fail("memory_budget", "the buffers take %ld bytes, and %s has %ld", layout.usedBytes, chipName(), usableBytes());
  }
  core.poison(buffer.offset, buffer.bytes);
  layout.buffers.push_back(buffer);
  return static_cast<int32_t>(layout.buffers.size() - 1);
}

Local viewOf(const Core& core, int32_t index, Type type) {
  const Buffer& buffer = core.layout.buffers[index];
  return {type, index, buffer.generation, buffer.offset, buffer.bytes};
}

Queue& queueOf(Core& core, int32_t id) {
  if (id < core.layout.firstQueue) fail("queue_order", "the queue has had no InitBuffer");
  return core.layout.queues[id - core.layout.firstQueue];
}

Buffer& bufferOf(Core& core, int32_t queue, const Local& tensor) {
  core.requireInside(tensor, tensor.offset, 0);
  Buffer& buffer = core.layout.buffers[tensor.buffer];
  if (buffer.queue != queue) fail("queue_order", "the tensor does not come from this queue");
  return buffer;
}

void signal(Core& core, Buffer& buffer, HardEvent event) {
  buffer.event = core.pipes.fetch(event, true);
  core.pipes.set(event, *buffer.event);
}

void await(Core& core, Buffer& buffer, HardEvent event) {
  if (!buffer.event) return;
  core.pipes.wait(event, *buffer.event);
  core.pipes.release(event, *buffer.event);
  buffer.event.reset();
}

}  // namespace

void openPipe(const Site& site, void* pipe) {
  Layout& layout = enter(site).layout;
  if (layout.pipe != nullptr) fail("buffer_budget", "a kernel has one TPipe at a time");
  layout.pipe = pipe;
}

void closePipe(const Site& site, bool keepsOpen) {
  Core& core = enter(site);
  Layout& layout = core.layout;
  for (Buffer& buffer : layout.buffers) {
    if (buffer.state == State::Scratch) continue;
    if (buffer.state != State::Free) {
      fail("queue_order", "a tensor of queue %d, in the order of InitBuffer, has had no %s",
           buffer.queue - layout.firstQueue + 1, buffer.state == State::Queued ? "DeQue" : "FreeTensor");
    }
    await(core, buffer, queueOf(core, buffer.queue).emptied);
  }
  if (!keepsOpen) core.pipes.barrier(PIPE_ALL);
  layout = {.pipe = keepsOpen ? layout.pipe : nullptr,
            .firstQueue = layout.firstQueue + static_cast<int32_t>(layout.queues.size())};
}

void* currentPipe() { return enter({"GetTPipePtr"}).layout.pipe; }

int32_t makeQueue(const Site& site, TPosition from, TPosition to, int depth, int64_t buffers, int64_t bytes) {
  Core& core = enter(site);
  Layout& layout = core.layout;
  requireRange("the number of buffers", buffers, 1, UINT8_MAX);
  const TPosition position = from == TPosition::VECOUT ? from : TPosition::VECIN;
  const int64_t total = buffers + std::ranges::count_if(layout.buffers, [&](const Buffer& other) {
                          return other.queue >= 0 && other.position == position;
                        });
  if (total > kMostBuffersAtPosition) {
    fail("buffer_budget", "the queues at this position have %ld buffers, and %ld is the most", total,
         kMostBuffersAtPosition);
  }

  Queue queue{HardEvent::MTE2_MTE3, HardEvent::MTE3_MTE2, static_cast<size_t>(depth),
              static_cast<int32_t>(layout.buffers.size()), static_cast<int32_t>(buffers)};
  if (from == TPosition::GM) {
    queue.filled = HardEvent::MTE2_V;
    queue.emptied = HardEvent::V_MTE2;
  } else if (to == TPosition::GM) {
    queue.filled = HardEvent::V_MTE3;
    queue.emptied = HardEvent::MTE3_V;
  }
  const int32_t id = layout.firstQueue + static_cast<int32_t>(layout.queues.size());
  for (int64_t i = 0; i < buffers; ++i) {
    const int32_t index = addBuffer(core, position, bytes);
    layout.buffers[index].state = State::Free;
    layout.buffers[index].queue = id;
  }
  layout.queues.push_back(queue);
  return id;
}

Local makeBuffer(const Site& site, TPosition position, int64_t bytes) {
  Core& core = enter(site);
  return viewOf(core, addBuffer(core, position, bytes), Type::U8);
}

Local partOfBuffer(const Site& site, const Local& buffer, Type type, int64_t offset, int64_t bytes) {
  enter(site).requireInside(buffer, buffer.offset + offset, bytes);
  const Local part{type, buffer.buffer, buffer.generation, buffer.offset + offset, bytes};
  requireAligned(part);
  return part;
}

Local allocateTensor(const Site& site, int32_t id, Type type) {
  Core& core = enter(site);
  Queue& queue = queueOf(core, id);
  for (int32_t tries = 0; tries < queue.bufferCount; ++tries) {
    const int32_t index = queue.firstBuffer + queue.next;
    queue.next = (queue.next + 1) % queue.bufferCount;
    Buffer& buffer = core.layout.buffers[index];
    if (buffer.state != State::Free) continue;
    await(core, buffer, queue.emptied);
    buffer.state = State::Allocated;
    core.poison(buffer.offset, buffer.bytes);
    return viewOf(core, index, type);
  }
  fail("queue_order", "none of the queue's %d buffers is free, so it waits for ever", queue.bufferCount);
}

void enqueue(const Site& site, int32_t id, const Local& tensor) {
  Core& core = enter(site);
  Queue& queue = queueOf(core, id);
  Buffer& buffer = bufferOf(core, id, tensor);
  if (queue.waiting.size() == queue.depth) fail("queue_order", "the queue is full at its depth of %zu", queue.depth);
  signal(core, buffer, queue.filled);
  buffer.state = State::Queued;
  queue.waiting.push_back(tensor.buffer);
}

Local dequeue(const Site& site, int32_t id, Type type) {
  Core& core = enter(site);
  Queue& queue = queueOf(core, id);
  if (queue.waiting.empty()) fail("queue_order", "the queue is empty");
  const int32_t index = queue.waiting.front();
  queue.waiting.pop_front();
  await(core, core.layout.buffers[index], queue.filled);
  core.layout.buffers[index].state = State::Dequeued;
  return viewOf(core, index, type);
}

void freeTensor(const Site& site, int32_t id, const Local& tensor) {
  Core& core = enter(site);
  const Queue& queue = queueOf(core, id);
  Buffer& buffer = bufferOf(core, id, tensor);
  signal(core, buffer, queue.emptied);
  buffer.state = State::Free;
  buffer.generation = ++core.generations;
}

int fetchEvent(const Site& site, HardEvent event, bool keeps) {
  Core& core = enter(site);
  if (core.layout.pipe == nullptr) fail("event_budget", "there is no TPipe to take an id from");
  return core.pipes.fetch(event, keeps);
}

void releaseEvent(const Site& site, HardEvent event, int id) { enter(site).pipes.release(event, id); }

void setFlag(const Site& site, HardEvent event, int id) {
  Pipes& pipes = enter(site).pipes;
  pipes.requireUsable(event, id);
  pipes.set(event, id);
}

void waitFlag(const Site& site, HardEvent event, int id) {
  Pipes& pipes = enter(site).pipes;
  pipes.requireUsable(event, id);
  pipes.wait(event, id);
}

void pipeBarrier(const Site& site, pipe_t pipe) {
  Core& core = enter(site);
  if (pipe == PIPE_S) fail("bad_parameter", "the scalar pipe has no barrier");
  core.pipes.barrier(pipe);
}

}  // namespace ascend_model
