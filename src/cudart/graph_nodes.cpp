// The parameters of each kind of graph node, to and from its action.

#include <algorithm>

#include "cudart/function.h"
#include "cudart/graph.h"
#include "cudart/status.h"

namespace rewarp::cudart {
namespace {

Action actionOf(const cudaKernelNodeParams* parameters) {
  const auto& [kernel, grid, block, sharedBytes, arguments, extra] = deref(parameters);
  require(extra == nullptr, cudaErrorNotSupported);
  return makeLaunch(kernel, grid, block, arguments, sharedBytes);
}

Action actionOf(const cudaMemcpy3DParms* parameters) { return makeCopy(deref(parameters)); }

struct Copy1D {
  void* to;
  const void* from;
  size_t bytes;
  cudaMemcpyKind kind;
};

Action actionOf(const Copy1D& copy) {
  return makeCopy({copy.to, copy.bytes}, {copy.from, copy.bytes}, {copy.bytes}, copy.kind);
}

Action actionOf(const cudaMemsetParams* parameters) {
  const auto& [to, pitch, value, elementSize, width, height] = deref(parameters);
  require((elementSize == 1 || elementSize == 2 || elementSize == 4) && width <= SIZE_MAX / elementSize);
  const size_t bytes = width * elementSize;
  return makeFill({to, height > 1 ? pitch : bytes}, {bytes, height}, value, elementSize);
}

Action actionOf(const cudaHostNodeParams* parameters) {
  require(deref(parameters).fn != nullptr);
  return HostCall{HostFunction{*parameters}};
}

Action actionOf(cudaGraph_t child) { return ChildGraph{Graph::of(child)->clone()}; }

template <typename Kind>
  requires requires(Kind kind) { kind.event; }
Action actionOf(Kind kind) {
  require(kind.event != nullptr);
  return kind;
}

Action actionOf(cudaMemAllocNodeParams* request) {
  const cudaMemPoolProps& pool = deref(request).poolProps;
  require(pool.allocType == cudaMemAllocationTypePinned && pool.location.type == cudaMemLocationTypeDevice &&
          pool.location.id == 0);
  AllocateMemory action{GraphMemory::create(request->bytesize)};
  request->dptr = action.memory->data;
  return action;
}

Action actionOf(FreeMemory action) {
  require(action.memory != nullptr);
  return action;
}

Action actionOf(std::monostate nothing) { return nothing; }

cudaError_t add(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count, auto parameters) {
  return guard([&] {
    require(node != nullptr);
    const std::shared_ptr<Graph> found = Graph::of(graph);
    std::vector<Node*> earlier = found->find(after, count);
    *node = found->add(actionOf(parameters), std::move(earlier)).handle;
  });
}

cudaError_t set(cudaGraphNode_t node, auto parameters) {
  return guard([&] {
    Action action = actionOf(parameters);
    require(action.index() == nodeOf(node).action.index());
    nodeOf(node).action = std::move(action);
  });
}

cudaError_t set(cudaGraphExec_t executable, cudaGraphNode_t node, auto parameters) {
  return guard([&] { updateExecutable(executable, node, actionOf(parameters)); });
}

/// Fails if the node is of another kind.
template <typename Kind>
Kind& actionAt(cudaGraphNode_t node) {
  return deref(std::get_if<Kind>(&nodeOf(node).action));
}

cudaPitchedPtr pitchedPointer(const Pitched& memory, const Box& box) {
  const size_t pitch = std::max(memory.rowPitch, box.width);
  return {memory.data, pitch, box.width, box.depth > 1 && pitch != 0 ? memory.slicePitch / pitch : box.height};
}

}  // namespace
}  // namespace rewarp::cudart

using namespace rewarp::cudart;

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  size_t count) {
  return add(node, graph, after, count, std::monostate());
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaKernelNodeParams* launch) {
  return add(node, graph, after, count, launch);
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* launch) {
  return guard([&] {
    auto& [function, grid, block, sharedBytes, arguments, stub] = actionAt<KernelLaunch>(node);
    std::vector<void*>& pointers = nodeOf(node).argumentPointers;
    pointers.resize(function->offsets().size());
    std::ranges::transform(function->offsets(), pointers.begin(),
                           [start = arguments.data()](size_t at) { return start + at; });
    deref(launch) = {
        const_cast<void*>(stub), {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, sharedBytes, pointers.data()};
  });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* launch) {
  return set(node, launch);
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* launch) {
  return set(executable, node, launch);
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaMemcpy3DParms* copy) {
  return add(node, graph, after, count, copy);
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* copy) {
  return guard([&] {
    const auto& [to, from, box, staging] = actionAt<Copy>(node);
    deref(copy) = {.srcPtr = pitchedPointer(from, box),
                   .dstPtr = pitchedPointer(to, box),
                   .extent = {box.width, box.height, box.depth},
                   .kind = cudaMemcpyDefault};
  });
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* copy) {
  return set(node, copy);
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms* copy) {
  return set(executable, node, copy);
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return add(node, graph, after, count, Copy1D{to, from, bytes, kind});
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* from, size_t bytes,
                                           cudaMemcpyKind kind) {
  return set(node, Copy1D{to, from, bytes, kind});
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node, void* to,
                                               const void* from, size_t bytes, cudaMemcpyKind kind) {
  return set(executable, node, Copy1D{to, from, bytes, kind});
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaMemsetParams* fill) {
  return add(node, graph, after, count, fill);
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* fill) {
  return guard([&] {
    const auto& [to, box, value, elementSize] = actionAt<Fill>(node);
    require(box.depth == 1, cudaErrorNotSupported);
    deref(fill) = {to.data, to.rowPitch, value, elementSize, box.width / elementSize, box.height};
  });
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* fill) { return set(node, fill); }

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemsetParams* fill) {
  return set(executable, node, fill);
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                 const cudaHostNodeParams* call) {
  return add(node, graph, after, count, call);
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* call) {
  return guard([&] { deref(call) = deref(actionAt<HostCall>(node).function.target<HostFunction>()).call; });
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* call) { return set(node, call); }

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                           const cudaHostNodeParams* call) {
  return set(executable, node, call);
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                       size_t count, cudaGraph_t child) {
  return add(node, graph, after, count, child);
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* child) {
  return guard([&] { deref(child) = actionAt<ChildGraph>(node).graph->handle(); });
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                        size_t count, cudaEvent_t event) {
  return add(node, graph, after, count, RecordEvent{event});
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return guard([&] { deref(event) = actionAt<RecordEvent>(node).event; });
}

cudaError_t cudaGraphEventRecordNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return set(node, RecordEvent{event});
}

cudaError_t cudaGraphExecEventRecordNodeSetEvent(cudaGraphExec_t executable, cudaGraphNode_t node, cudaEvent_t event) {
  return set(executable, node, RecordEvent{event});
}

cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                      size_t count, cudaEvent_t event) {
  return add(node, graph, after, count, WaitEvent{event});
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return guard([&] { deref(event) = actionAt<WaitEvent>(node).event; });
}

cudaError_t cudaGraphEventWaitNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return set(node, WaitEvent{event});
}

cudaError_t cudaGraphExecEventWaitNodeSetEvent(cudaGraphExec_t executable, cudaGraphNode_t node, cudaEvent_t event) {
  return set(executable, node, WaitEvent{event});
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, cudaMemAllocNodeParams* request) {
  return add(node, graph, after, count, request);
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* request) {
  return guard([&] {
    const GraphMemory& memory = *actionAt<AllocateMemory>(node).memory;
    deref(request) = {.bytesize = memory.size, .dptr = memory.data};
    request->poolProps.allocType = cudaMemAllocationTypePinned;
    request->poolProps.location = {cudaMemLocationTypeDevice, 0};
  });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                    size_t count, void* pointer) {
  return guard([&] { return add(node, graph, after, count, FreeMemory{GraphMemory::find(pointer)}); });
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* pointer) {
  return guard([&] { deref(static_cast<void**>(pointer)) = actionAt<FreeMemory>(node).memory->data; });
}
