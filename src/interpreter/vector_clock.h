#pragma once

#include <cstdint>
#include <memory>

namespace rewarp::interpreter {

/// A map from keys to times, in which a missing key has time 0. It is a persistent Patricia tree: a copy is free, and
/// a join costs only as much as the two clocks differ. A lock that a million threads pass along stays cheap.
class VectorClock {
 public:
  VectorClock() = default;
  VectorClock(uint64_t key, uint32_t time);

  bool empty() const { return root_ == nullptr; }
  uint32_t operator[](uint64_t key) const;

  /// Takes the later time for each key.
  void join(const VectorClock& other) {
    if (root_ != other.root_) root_ = merge(root_, other.root_);
  }

 private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  static Tree merge(const Tree& a, const Tree& b);

  Tree root_;
};

}  // namespace rewarp::interpreter
