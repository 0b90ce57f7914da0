#include "interpreter/vector_clock.h"

#include <array>
#include <bit>

namespace rewarp::interpreter {

struct VectorClock::Node {
  uint64_t key = 0;  ///< Any key below the node: they all agree above `bit`.
  uint64_t bit = 0;  ///< The one that picks a child; 0 in a leaf.
  uint32_t time = 0;
  std::array<Tree, 2> children;

  size_t side(uint64_t other) const { return (other & bit) != 0 ? 1 : 0; }
};

VectorClock::VectorClock(uint64_t key, uint32_t time) : root_(std::make_shared<Node>(Node{key, 0, time})) {}

uint32_t VectorClock::operator[](uint64_t key) const {
  const Node* node = root_.get();
  while (node && node->bit != 0) node = node->children[node->side(key)].get();
  return node && node->key == key ? node->time : 0;
}

VectorClock::Tree VectorClock::merge(const Tree& a, const Tree& b) {
  if (!a || !b || a == b) return a ? a : b;
  if (a->bit < b->bit) return merge(b, a);

  Node merged{a->key, std::bit_floor(a->key ^ b->key)};
  if (merged.bit > a->bit) {
    merged.children[merged.side(a->key)] = a;
    merged.children[merged.side(b->key)] = b;
    return std::make_shared<Node>(std::move(merged));
  }
  if (a->bit == 0) return a->time >= b->time ? a : b;

  merged = *a;
  if (a->bit == b->bit) {
    merged.children = {merge(a->children[0], b->children[0]), merge(a->children[1], b->children[1])};
  } else {
    Tree& child = merged.children[a->side(b->key)];
    child = merge(child, b);
  }
  if (merged.children == a->children) return a;
  return merged.children == b->children ? b : std::make_shared<Node>(std::move(merged));
}

}  // namespace rewarp::interpreter
