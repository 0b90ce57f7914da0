#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "port/spec/binding.h"

namespace rewarp::port {

/// A claim about the source, and where to see it. Other parts of a contract refer to it by `id`.
struct Evidence {
  std::string id;
  std::string kind;
  std::string claim;
  SourceLocation location;
};

/// A way in which the kernel changes what outlives it.
struct Effect {
  std::string kind;  ///< pure_store, inplace_update, atomic, print or assertion.
  std::string target;
  std::string operation;
  /// Whether the op itself leaves the same contents in any order of threads; none where that depends on its use.
  std::optional<bool> deterministic;
  std::optional<bool> commutative;
  std::vector<std::string> evidence;
};

struct Synchronization {
  std::string kind;
  std::string scope;  ///< warp, block, device or system.
  SourceLocation location;
  std::string evidence;
};

struct ControlFlow {
  std::string kind;  ///< branch or loop.
  SourceLocation location;
  bool divergent = false;      ///< The threads of a block may part there.
  bool dataDependent = false;  ///< The path may depend on the contents of a tensor.
  std::string evidence;
};

struct MemorySpace {
  std::string name;
  std::string space;              ///< global, constant, shared or local.
  std::string lifetime;           ///< launch, program, block or thread.
  std::optional<uint64_t> bytes;  ///< None where the launch decides.
};

/// What a kernel does, read from its IR. Every list over-approximates.
struct Behavior {
  std::vector<Effect> effects;
  std::vector<Synchronization> sync;
  std::vector<ControlFlow> controlFlow;
  std::vector<MemorySpace> memorySpaces;
  std::set<std::string> features;
  std::vector<Evidence> evidence;
};

Behavior analyzeBehavior(const Binding& binding);

}  // namespace rewarp::port
