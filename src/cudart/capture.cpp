#include "cudart/capture.h"

#include <algorithm>
#include <mutex>
#include <thread>
#include <unordered_set>
#include <utility>

#include "cudart/graph.h"
#include "cudart/state.h"
#include "cudart/stream.h"

namespace rewarp::cudart {
namespace {

class Branch;

/// One graph in the making, from cudaStreamBeginCapture to cudaStreamEndCapture.
struct Sequence {
  unsigned long long id = 0;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  std::thread::id thread = std::this_thread::get_id();
  std::shared_ptr<Graph> graph = Graph::create();
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusActive;
  /// The first is that of the stream that began it.
  std::vector<std::shared_ptr<Branch>> branches;

  void invalidate() {
    if (status == cudaStreamCaptureStatusActive) status = cudaStreamCaptureStatusInvalidated;
  }

  [[noreturn]] void invalidateAndFail(cudaError_t error) {
    invalidate();
    fail(error);
  }
};

/// Guards all sequences and branches. It is taken before the state's lock.
std::mutex captureMutex;
std::vector<std::shared_ptr<Sequence>> sequences;
unsigned long long lastId = 0;
thread_local cudaStreamCaptureMode threadMode = cudaStreamCaptureModeGlobal;

/// One stream's part in a sequence.
class Branch final : public Capture {
 public:
  Branch(std::shared_ptr<Sequence> sequence, Stream& stream)
      : sequence(std::move(sequence)), stream(stream.weak_from_this()) {}

  static std::shared_ptr<Branch> of(const Stream& stream) { return std::static_pointer_cast<Branch>(stream.capture()); }

  static std::shared_ptr<Branch> start(const std::shared_ptr<Sequence>& sequence, Stream& stream) {
    const auto branch = sequence->branches.emplace_back(std::make_shared<Branch>(sequence, stream));
    stream.setCapture(branch);
    return branch;
  }

  void add(Work work) override {
    std::visit([&](auto& kind) { append(std::move(kind)); }, work);
  }
  void recordExternal(cudaEvent_t event) override { append(RecordEvent{event}); }
  void awaitExternal(cudaEvent_t event) override { append(WaitEvent{event}); }
  std::shared_ptr<CapturedEvent> recordEvent() override;

  void* allocate(size_t size) override {
    const std::shared_ptr<GraphMemory> memory = GraphMemory::create(size);
    append(AllocateMemory{memory});
    return memory->data;
  }

  void free(void* start) override {
    const std::shared_ptr<GraphMemory> memory = GraphMemory::find(start);
    require(memory != nullptr);
    append(FreeMemory{memory});
  }

  void invalidate() override {
    const std::scoped_lock lock(captureMutex);
    sequence->invalidate();
  }

  void leave() override;

  void requireActive() const {
    require(sequence->status == cudaStreamCaptureStatusActive, cudaErrorStreamCaptureInvalidated);
  }

  void follow(std::span<const cudaGraphNode_t> nodes) {
    for (const cudaGraphNode_t node : nodes) {
      if (std::ranges::count(frontier, node) == 0) frontier.push_back(node);
    }
  }

  const std::shared_ptr<Sequence> sequence;
  const std::weak_ptr<Stream> stream;
  /// What the stream's next node follows.
  std::vector<cudaGraphNode_t> frontier;

 private:
  void append(Action action) {
    const std::scoped_lock lock(captureMutex);
    requireActive();
    Graph& graph = *sequence->graph;
    frontier = {graph.add(std::move(action), graph.find(frontier.data(), frontier.size())).handle};
  }
};

/// Waiting for it draws a stream into the sequence, or joins a branch of it.
class Fork final : public CapturedEvent {
 public:
  explicit Fork(const Branch& from) : sequence_(from.sequence), frontier_(from.frontier) {}

  void awaitIn(Stream& stream) override {
    const std::scoped_lock lock(captureMutex);
    require(sequence_->status != cudaStreamCaptureStatusNone);
    require(sequence_->status == cudaStreamCaptureStatusActive, cudaErrorStreamCaptureInvalidated);
    if (stream.isLegacy()) sequence_->invalidateAndFail(cudaErrorStreamCaptureImplicit);
    std::shared_ptr<Branch> branch = Branch::of(stream);
    if (!branch) branch = Branch::start(sequence_, stream);
    if (branch->sequence != sequence_) {
      branch->sequence->invalidate();
      sequence_->invalidateAndFail(cudaErrorStreamCaptureMerge);
    }
    branch->follow(frontier_);
  }

  void invalidate() override {
    const std::scoped_lock lock(captureMutex);
    sequence_->invalidate();
  }

 private:
  std::shared_ptr<Sequence> sequence_;
  std::vector<cudaGraphNode_t> frontier_;
};

std::shared_ptr<CapturedEvent> Branch::recordEvent() {
  const std::scoped_lock lock(captureMutex);
  requireActive();
  return std::make_shared<Fork>(*this);
}

/// Whether the first stream has come to follow all that the others did.
bool isJoined(const Sequence& sequence) {
  std::unordered_set<cudaGraphNode_t> followed;
  for (std::vector<cudaGraphNode_t> open = sequence.branches[0]->frontier; !open.empty();) {
    const cudaGraphNode_t node = open.back();
    open.pop_back();
    if (!followed.insert(node).second) continue;
    for (const Node* earlier : nodeOf(node).after) open.push_back(earlier->handle);
  }
  return std::ranges::all_of(sequence.branches, [&](const std::shared_ptr<Branch>& branch) {
    return std::ranges::all_of(branch->frontier, [&](cudaGraphNode_t node) { return followed.contains(node); });
  });
}

/// Ends the sequence, and gives its graph.
std::shared_ptr<Graph> close(Sequence& sequence) {
  sequence.status = cudaStreamCaptureStatusNone;
  sequence.graph->isBeingCaptured = false;
  for (const std::shared_ptr<Branch>& branch : std::exchange(sequence.branches, {})) {
    if (const std::shared_ptr<Stream> stream = branch->stream.lock()) stream->setCapture(nullptr);
  }
  std::erase_if(sequences, [&](const std::shared_ptr<Sequence>& open) { return open.get() == &sequence; });
  return std::move(sequence.graph);
}

void Branch::leave() {
  const std::scoped_lock lock(captureMutex);
  if (const std::shared_ptr<Stream> left = stream.lock()) left->setCapture(nullptr);
  if (!sequence->branches.empty() && sequence->branches[0].get() == this) close(*sequence)->destroy();
}

const OnReset kOnReset([] {
  const std::scoped_lock lock(captureMutex);
  for (const std::shared_ptr<Sequence>& sequence : std::exchange(sequences, {})) close(*sequence);
});

cudaGraph_t end(const std::shared_ptr<Branch>& branch) {
  require(branch != nullptr, cudaErrorIllegalState);
  Sequence& sequence = *branch->sequence;
  if (branch != sequence.branches[0]) sequence.invalidateAndFail(cudaErrorStreamCaptureUnmatched);
  const bool mayEnd = sequence.mode == cudaStreamCaptureModeRelaxed || sequence.thread == std::this_thread::get_id();
  const cudaError_t outcome = !mayEnd                                            ? cudaErrorStreamCaptureWrongThread
                              : sequence.status != cudaStreamCaptureStatusActive ? cudaErrorStreamCaptureInvalidated
                              : !isJoined(sequence)                              ? cudaErrorStreamCaptureUnjoined
                                                                                 : cudaSuccess;
  const std::shared_ptr<Graph> graph = close(sequence);
  if (outcome == cudaSuccess) return graph->handle();
  graph->destroy();
  fail(outcome);
}

bool isMode(cudaStreamCaptureMode mode) {
  return mode >= cudaStreamCaptureModeGlobal && mode <= cudaStreamCaptureModeRelaxed;
}

/// The legacy stream follows every blocking stream, so it cannot even be asked while one of those is captured.
bool capturesBlockingStream(const std::shared_ptr<Sequence>& sequence) {
  return std::ranges::any_of(sequence->branches, [](const std::shared_ptr<Branch>& branch) {
    const std::shared_ptr<Stream> stream = branch->stream.lock();
    return stream && (stream->flags & cudaStreamNonBlocking) == 0;
  });
}

}  // namespace

void forbidInCapture() {
  if (threadMode == cudaStreamCaptureModeRelaxed) return;
  const std::scoped_lock lock(captureMutex);
  bool allowed = true;
  for (const std::shared_ptr<Sequence>& sequence : sequences) {
    const bool forbids = sequence->thread == std::this_thread::get_id()
                             ? sequence->mode != cudaStreamCaptureModeRelaxed
                             : sequence->mode == cudaStreamCaptureModeGlobal && threadMode == sequence->mode;
    if (forbids) sequence->invalidate();
    allowed &= !forbids;
  }
  require(allowed, cudaErrorStreamCaptureUnsupported);
}

}  // namespace rewarp::cudart

using namespace rewarp::cudart;

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return guard([&] {
    const std::shared_ptr<Stream> found = Stream::of(stream);
    const std::scoped_lock lock(captureMutex);
    require(isMode(mode));
    require(!found->isLegacy(), cudaErrorStreamCaptureUnsupported);
    require(!found->capture(), cudaErrorIllegalState);
    Branch::start(sequences.emplace_back(std::make_shared<Sequence>(Sequence{++lastId, mode})), *found);
    sequences.back()->graph->isBeingCaptured = true;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return guard([&] {
    deref(graph) = nullptr;
    const std::scoped_lock lock(captureMutex);
    *graph = end(Branch::of(*Stream::of(stream)));
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamGetCaptureInfo(stream, status);
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** after, size_t* count) {
  return guard([&] {
    const std::shared_ptr<Stream> found = Stream::of(stream);
    const std::scoped_lock lock(captureMutex);
    require(!found->isLegacy() || std::ranges::none_of(sequences, capturesBlockingStream),
            cudaErrorStreamCaptureImplicit);
    const std::shared_ptr<Branch> branch = Branch::of(*found);
    deref(status) = branch ? branch->sequence->status : cudaStreamCaptureStatusNone;
    if (*status != cudaStreamCaptureStatusActive) return;
    if (id != nullptr) *id = branch->sequence->id;
    if (graph != nullptr) *graph = branch->sequence->graph->handle();
    if (after != nullptr) *after = branch->frontier.data();
    if (count != nullptr) *count = branch->frontier.size();
  });
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* after, size_t count,
                                                unsigned flags) {
  return guard([&] {
    const std::scoped_lock lock(captureMutex);
    const std::shared_ptr<Branch> branch = Branch::of(*Stream::of(stream));
    require(branch != nullptr, cudaErrorIllegalState);
    branch->requireActive();
    require(flags <= cudaStreamSetCaptureDependencies);
    branch->sequence->graph->find(after, count);
    // `after` may be the frontier itself, from cudaStreamGetCaptureInfo.
    const std::vector<cudaGraphNode_t> nodes(after, after + count);
    if (flags == cudaStreamSetCaptureDependencies) branch->frontier.clear();
    branch->follow(nodes);
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return guard([&] {
    require(isMode(deref(mode)));
    std::swap(*mode, threadMode);
  });
}
