#include "cudart/graph.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "cudart/state.h"

namespace rewarp::cudart {
namespace {

Handles<cudaGraph_t, Graph> graphs;
Handles<cudaGraphNode_t, Node> allNodes;

/// A reset of the device may have dropped either handle already.
void retire(const Node& node) {
  if (const auto* child = std::get_if<ChildGraph>(&node.action)) child->graph->destroy();
  if (allNodes.find(node.handle)) allNodes.remove(node.handle);
}

/// CUDA's way to return a list: its length if `to` is null, and otherwise as much as fits, padded with nulls.
void report(const std::vector<Node*>& nodes, cudaGraphNode_t* to, size_t* count) {
  const size_t room = deref(count);
  for (size_t i = 0; to != nullptr && i < room; ++i) to[i] = i < nodes.size() ? nodes[i]->handle : nullptr;
  *count = to == nullptr ? nodes.size() : std::min(room, nodes.size());
}

std::vector<Node*> select(const Graph& graph, const auto& predicate) {
  std::vector<Node*> selected;
  for (const std::shared_ptr<Node>& node : graph.nodes()) {
    if (predicate(*node)) selected.push_back(node.get());
  }
  return selected;
}

bool follows(const Node& node, const Node* earlier) { return std::ranges::count(node.after, earlier) != 0; }

/// Adds all of the edges or removes all of them, or else changes nothing.
void setEdges(const Graph& graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to, size_t count, bool present) {
  require(count == 0 || (from != nullptr && to != nullptr));
  std::unordered_map<Node*, std::vector<Node*>> changed;
  for (size_t i = 0; i < count; ++i) {
    const cudaGraphNode_t handles[] = {from[i], to[i]};
    const std::vector<Node*> ends = graph.find(handles, 2);
    std::vector<Node*>& after = changed.try_emplace(ends[1], ends[1]->after).first->second;
    require((std::erase(after, ends[0]) == 0) == present);
    if (present) after.push_back(ends[0]);
  }
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): each node is set on its own.
  for (auto& [node, after] : changed) node->after = std::move(after);
}

}  // namespace

Graph::~Graph() {
  for (const std::shared_ptr<Node>& node : nodes_) retire(*node);
}

std::shared_ptr<Graph> Graph::create() {
  auto graph = std::make_shared<Graph>();
  graph->handle_ = graphs.add(graph);
  return graph;
}

std::shared_ptr<Graph> Graph::of(cudaGraph_t handle) { return graphs.at(handle, cudaErrorInvalidValue); }

std::shared_ptr<Graph> Graph::clone() const {
  std::shared_ptr<Graph> clone = create();
  std::unordered_map<const Node*, Node*> copies;
  for (const std::shared_ptr<Node>& node : nodes_) {
    const auto* child = std::get_if<ChildGraph>(&node->action);
    Node& copy = clone->add(child != nullptr ? ChildGraph{child->graph->clone()} : node->action, node->after);
    copy.original = node->handle;
    copies[node.get()] = &copy;
  }
  for (const std::shared_ptr<Node>& copy : clone->nodes_) {
    for (Node*& earlier : copy->after) earlier = copies[earlier];
  }
  return clone;
}

void Graph::destroy() const {
  if (graphs.find(handle_)) graphs.remove(handle_);
}

Node& Graph::add(Action action, std::vector<Node*> after) {
  const auto& node = nodes_.emplace_back(std::make_shared<Node>(Node{this, std::move(action), std::move(after)}));
  node->handle = allNodes.add(node);
  return *node;
}

void Graph::remove(Node& node) {
  for (const std::shared_ptr<Node>& other : nodes_) std::erase(other->after, &node);
  retire(node);
  nodes_.erase(std::ranges::find(nodes_, &node, &std::shared_ptr<Node>::get));
}

std::vector<Node*> Graph::find(const cudaGraphNode_t* handles, size_t count) const {
  require(handles != nullptr || count == 0);
  std::vector<Node*> found;
  std::unordered_set<cudaGraphNode_t> seen;
  for (const cudaGraphNode_t handle : std::span(handles, count)) {
    found.push_back(&nodeOf(handle));
    require(found.back()->graph == this && seen.insert(handle).second);
  }
  return found;
}

Node& nodeOf(cudaGraphNode_t handle) { return *allNodes.at(handle, cudaErrorInvalidValue); }

}  // namespace rewarp::cudart

using namespace rewarp::cudart;

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return guard([&] {
    require(graph != nullptr && flags == 0);
    *graph = Graph::create()->handle();
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return guard([&] {
    require(clone != nullptr);
    *clone = Graph::of(graph)->clone()->handle();
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return guard([&] { Graph::of(graph)->destroy(); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return guard([&] { report(select(*Graph::of(graph), [](const Node&) { return true; }), nodes, count); });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  const auto isRoot = [](const Node& node) { return node.after.empty(); };
  return guard([&] { report(select(*Graph::of(graph), isRoot), nodes, count); });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, size_t* count) {
  return guard([&] {
    require((from == nullptr) == (to == nullptr));
    const std::shared_ptr<Graph> found = Graph::of(graph);
    std::vector<Node*> starts;
    std::vector<Node*> ends;
    for (const std::shared_ptr<Node>& node : found->nodes()) {
      starts.insert(starts.end(), node->after.begin(), node->after.end());
      ends.resize(starts.size(), node.get());
    }
    size_t room = deref(count);
    report(starts, from, &room);
    report(ends, to, count);
  });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     size_t count) {
  return guard([&] { setEdges(*Graph::of(graph), from, to, count, true); });
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                        size_t count) {
  return guard([&] { setEdges(*Graph::of(graph), from, to, count, false); });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return guard([&] {
    Node& found = nodeOf(node);
    require(!found.graph->isBeingCaptured);
    found.graph->remove(found);
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return guard([&] {
    const size_t kind = nodeOf(node).action.index();
    // CUDA's numbers leave room for two kinds of semaphore.
    deref(type) = static_cast<cudaGraphNodeType>(kind > cudaGraphNodeTypeEventRecord ? kind + 2 : kind);
  });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  return guard([&] { report(nodeOf(node).after, nodes, count); });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  return guard([&] {
    const Node& found = nodeOf(node);
    report(select(*found.graph, [&](const Node& other) { return follows(other, &found); }), nodes, count);
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* node, cudaGraphNode_t original, cudaGraph_t clone) {
  return guard([&] {
    const auto copies = select(*Graph::of(clone), [&](const Node& copy) { return copy.original == original; });
    require(original != nullptr && !copies.empty());
    deref(node) = copies[0]->handle;
  });
}
