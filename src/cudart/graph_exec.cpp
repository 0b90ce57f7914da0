// Executable graphs. A launch submits the nodes to one stream, in an order that respects their dependencies; each
// kernel has all the cores anyway.

#include <algorithm>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "cudart/graph.h"
#include "cudart/state.h"
#include "cudart/stream.h"

namespace rewarp::cudart {
namespace {

/// A node as it was when its graph was instantiated. Those of a child graph follow an empty step for their parent.
struct Step {
  cudaGraphNode_t node;
  size_t kind;
  Action action;
  std::vector<size_t> after;
  bool isEnabled = true;
};

/// Fails if there is a cycle. Nodes keep their order where they can.
std::vector<const Node*> sorted(const Graph& graph) {
  std::vector<const Node*> order;
  std::unordered_map<const Node*, bool> isPlaced;
  std::vector<std::pair<const Node*, size_t>> path;
  const auto enter = [&](const Node* node) {
    const auto [state, isNew] = isPlaced.emplace(node, false);
    require(isNew || state->second);
    if (isNew) path.emplace_back(node, 0);
  };
  for (const std::shared_ptr<Node>& start : graph.nodes()) {
    for (enter(start.get()); !path.empty();) {
      auto& [node, next] = path.back();
      if (next < node->after.size()) {
        enter(node->after[next++]);
        continue;
      }
      isPlaced[node] = true;
      order.push_back(node);
      path.pop_back();
    }
  }
  return order;
}

void appendSteps(const Graph& graph, std::vector<Step>& steps) {
  std::unordered_map<const Node*, size_t> positions;
  for (const Node* node : sorted(graph)) {
    const auto* child = std::get_if<ChildGraph>(&node->action);
    positions[node] = steps.size();
    steps.push_back({node->handle, node->action.index(), child != nullptr ? std::monostate() : node->action});
    for (const Node* earlier : node->after) steps.back().after.push_back(positions[earlier]);
    if (child != nullptr) appendSteps(*child->graph, steps);
  }
}

std::vector<Step> stepsOf(cudaGraph_t graph) {
  std::vector<Step> steps;
  appendSteps(*Graph::of(graph), steps);
  return steps;
}

void check(cudaError_t status) { require(status == cudaSuccess, status); }

struct Submitter {
  cudaStream_t handle;
  Stream& stream;

  void operator()(const std::convertible_to<Work> auto& work) const { stream.submit(work); }
  void operator()(const WaitEvent& wait) const { check(cudaStreamWaitEvent(handle, wait.event, 0)); }
  void operator()(const RecordEvent& record) const { check(cudaEventRecord(record.event, handle)); }
  void operator()(const AllocateMemory& node) const { stream.submit(node.memory->marking(true)); }
  void operator()(const FreeMemory& node) const { stream.submit(node.memory->marking(false)); }
  void operator()(const ChildGraph& /*flattened*/) const {}
  void operator()(std::monostate /*empty*/) const {}
};

class Executable {
 public:
  explicit Executable(cudaGraph_t graph) : steps_(stepsOf(graph)) {}

  Step& stepOf(cudaGraphNode_t node) {
    const auto found = std::ranges::find(steps_, node, &Step::node);
    require(found != steps_.end());
    return *found;
  }

  /// For the kinds of node that can be disabled.
  bool& switchOf(cudaGraphNode_t node) {
    Step& step = stepOf(node);
    require(step.kind <= cudaGraphNodeTypeMemset);
    return step.isEnabled;
  }

  /// Follows the last launch, in whatever stream that was.
  void launch(cudaStream_t handle) {
    const std::shared_ptr<Stream> stream = Stream::of(handle);
    if (const std::shared_ptr<Capture> capture = stream->capture()) {
      capture->invalidate();
      fail(cudaErrorStreamCaptureUnsupported);
    }
    const std::scoped_lock lock(launching_);
    const HostCall marker{.function = [] {}, .mayWait = false};
    if (last_.stream && last_.stream != stream) stream->submit(marker, {last_});
    for (const Step& step : steps_) {
      if (step.isEnabled) std::visit(Submitter{handle, *stream}, step.action);
    }
    last_ = stream->submit(marker);
  }

  cudaGraphExecUpdateResultInfo update(cudaGraph_t graph) {
    std::vector<Step> steps = stepsOf(graph);
    if (steps.size() != steps_.size()) return {cudaGraphExecUpdateErrorTopologyChanged};
    for (size_t i = 0; i < steps.size(); ++i) {
      if (steps[i].after != steps_[i].after) return {cudaGraphExecUpdateErrorTopologyChanged, steps[i].node};
      if (steps[i].kind != steps_[i].kind) return {cudaGraphExecUpdateErrorNodeTypeChanged, steps[i].node};
    }
    for (size_t i = 0; i < steps.size(); ++i) steps_[i].action = std::move(steps[i].action);
    return {cudaGraphExecUpdateSuccess};
  }

 private:
  std::vector<Step> steps_;
  std::mutex launching_;
  Stream::Point last_;
};

Handles<cudaGraphExec_t, Executable> executables;

std::shared_ptr<Executable> executableOf(cudaGraphExec_t handle) {
  return executables.at(handle, cudaErrorInvalidValue);
}

}  // namespace

void updateExecutable(cudaGraphExec_t executable, cudaGraphNode_t node, Action action) {
  Step& step = executableOf(executable)->stepOf(node);
  require(step.kind == action.index());
  step.action = std::move(action);
}

}  // namespace rewarp::cudart

using namespace rewarp::cudart;

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return guard([&] {
    constexpr unsigned long long kKnown =
        cudaGraphInstantiateFlagAutoFreeOnLaunch | cudaGraphInstantiateFlagUseNodePriority;
    require(executable != nullptr && (flags & ~kKnown) == 0);
    *executable = executables.add(std::make_shared<Executable>(graph));
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* result) {
  return guard([&] {
    deref(result) = {cudaGraphExecUpdateError};
    *result = executableOf(executable)->update(graph);
    require(result->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
  });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned isEnabled) {
  return guard([&] { executableOf(executable)->switchOf(node) = isEnabled != 0; });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned* isEnabled) {
  return guard([&] { deref(isEnabled) = executableOf(executable)->switchOf(node) ? 1 : 0; });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return guard([&] { executables.remove(executable, cudaErrorInvalidValue); });
}

/// The graph is already where it runs.
cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return guard([&] {
    executableOf(executable);
    Stream::of(stream);
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return guard([&] { executableOf(executable)->launch(stream); });
}
