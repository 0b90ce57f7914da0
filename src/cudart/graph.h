#pragma once

#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "cudart/graph_memory.h"
#include "cudart/work.h"

namespace rewarp::cudart {

class Graph;

struct ChildGraph {
  std::shared_ptr<Graph> graph;
};

struct WaitEvent {
  cudaEvent_t event;
};

struct RecordEvent {
  cudaEvent_t event;
};

struct AllocateMemory {
  std::shared_ptr<GraphMemory> memory;
};

struct FreeMemory {
  std::shared_ptr<GraphMemory> memory;
};

/// What a node does, in the order of cudaGraphNodeType.
using Action = std::variant<KernelLaunch, Copy, Fill, HostCall, ChildGraph, std::monostate, WaitEvent, RecordEvent,
                            AllocateMemory, FreeMemory>;

struct Node {
  Graph* graph = nullptr;
  Action action;
  std::vector<Node*> after;
  cudaGraphNode_t original = nullptr;  ///< What it is a clone of.
  cudaGraphNode_t handle = nullptr;
  std::vector<void*> argumentPointers;  ///< What cudaGraphKernelNodeGetParams last gave out.
};

/// Nodes and their dependencies. As in CUDA, only one thread at a time may use it.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  /// The graph has a handle, and lives at least until `destroy`.
  static std::shared_ptr<Graph> create();
  static std::shared_ptr<Graph> of(cudaGraph_t handle);
  std::shared_ptr<Graph> clone() const;
  void destroy() const;

  Node& add(Action action, std::vector<Node*> after);
  void remove(Node& node);
  /// Fails unless the nodes are this graph's, and differ.
  std::vector<Node*> find(const cudaGraphNode_t* handles, size_t count) const;

  cudaGraph_t handle() const { return handle_; }
  /// In the order in which they were added.
  const std::vector<std::shared_ptr<Node>>& nodes() const { return nodes_; }

  /// Streams then refer to its nodes, so none may be removed.
  bool isBeingCaptured = false;

 private:
  cudaGraph_t handle_ = nullptr;
  std::vector<std::shared_ptr<Node>> nodes_;
};

Node& nodeOf(cudaGraphNode_t handle);

/// Changes what a node of an executable graph does in later launches. The kind of action must stay.
void updateExecutable(cudaGraphExec_t executable, cudaGraphNode_t node, Action action);

}  // namespace rewarp::cudart
