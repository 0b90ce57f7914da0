#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "ir/layout.h"
#include "ir/opcode.h"
#include "ir/type.h"

namespace rewarp::ir {

/// An index into one of a kernel's arenas. It stays valid for as long as the kernel does.
template <typename Tag>
struct Handle {
  uint32_t index = UINT32_MAX;

  explicit operator bool() const { return index != UINT32_MAX; }
  auto operator<=>(const Handle&) const = default;
};

using Value = Handle<struct ValueTag>;
using OpId = Handle<struct OpTag>;

/// A place in the user's own source: code inlined from rewarp's or the system's headers has that of its call.
struct Location {
  uint32_t file = 0;  ///< Index into Program::files.
  uint32_t line = 0;  ///< 0 when unknown.
  uint32_t column = 0;

  auto operator<=>(const Location&) const = default;
};

enum class Order : uint8_t { None, Relaxed, Acquire, Release, AcquireRelease, Sequential };
enum class Scope : uint8_t { Block, Device, System };

/// How a load, store, atomic or fence meets memory.
struct Access {
  /// What the source promises of the address. It may exceed the size: the first word of a float4 has 16.
  uint32_t alignment = 1;
  bool isVolatile = false;
  Order order = Order::None;
  Scope scope = Scope::Device;

  bool operator==(const Access&) const = default;
};

/// A sequence of ops whose last, and no other, is a terminator. A value is visible after its definition, in its own
/// region and those nested in it; it leaves a construct only as an operand of a break.
struct Region {
  std::vector<Value> parameters;  ///< Only a loop's body has any.
  std::vector<OpId> ops;
};

/// One operation; ops.def lists them. Control flow is structured:
///
/// - `if` takes a condition and has two regions. `block` has one region, which runs once.
/// - `loop` has one region, whose parameters start as the op's operands.
/// - `break` leaves its target, any enclosing construct, and its operands become that construct's results. It is also
///   how a region ends normally.
/// - `continue` starts the next iteration of its target, any enclosing loop, with its operands as the parameters.
///
/// Lanes that part inside a construct meet again at its end, and at the start of a loop's next iteration.
struct Op {
  Opcode opcode = Opcode::Unreachable;
  std::vector<Value> operands;
  std::vector<Value> results;
  std::vector<Region> regions;
  OpId target;
  uint64_t immediate = 0;
  Access access;
  Location location;

  Value result() const { return results.front(); }
  bool has(unsigned traits) const { return ir::has(opcode, traits); }
};

struct ValueInfo {
  enum class Kind : uint8_t { KernelParameter, Result, LoopParameter };

  Type type;
  Kind kind;
  OpId owner;         ///< None for a kernel parameter.
  uint32_t position;  ///< Among the owner's results or parameters.
};

struct Parameter {
  std::string name;
  Value value;
  /// Nonzero for a struct passed by value. `value` is then a pointer to that many bytes, which are never written.
  uint32_t aggregateSize = 0;
  bool isRestrict = false;  ///< What the source claims. Callers break that promise, so nothing relies on it.
  bool isDisjoint = false;  ///< Every launch is known to give it memory that no other parameter or global reaches.
  Layout layout;
};

/// Memory that lasts for one block (shared) or one thread (local), and starts unwritten.
struct Variable {
  enum class Space : uint8_t {
    Shared,
    DynamicShared,
    Local,
    Striped,  ///< Only in a back end's lowering: shared, but no two threads that run at once touch the same byte.
  };

  std::string name;
  Space space = Space::Shared;
  uint64_t size = 0;  ///< In bytes. A kernel has at most one dynamic shared variable, whose size the launch gives.
  uint32_t alignment = 1;
  uint32_t elementSize = 1;  ///< Lets a diagnostic give an index where it has an offset.
  Location location;
};

/// How deep the constructs of a stored kernel may nest. Every walk of a kernel recurses, so this bounds their stacks.
inline constexpr size_t kMaxNesting = 2000;

/// Something in the source that a Program cannot express. A kernel that has one keeps its parameters, and cannot run.
struct Rejection {
  std::string feature;  ///< In snake_case, such as "recursion".
  std::string reason;
  std::string suggestion;
  Location location;
};

/// What each thread of a launch runs. The arenas only grow: an op is part of the kernel while a region lists it, and
/// references to ops survive the creation of others.
class Kernel {
 public:
  std::string name;    ///< As a user writes it, such as "nn::softmax<float, 4>".
  std::string symbol;  ///< The linker's name for it.
  Location location;
  uint32_t maxThreads = 0;  ///< The largest block that `__launch_bounds__` allows; 0 if the source sets none.
  std::vector<Parameter> parameters;
  std::vector<Variable> variables;
  std::vector<Rejection> rejections;
  Region body;

  Op& operator[](OpId id) { return ops_[id.index]; }
  const Op& operator[](OpId id) const { return ops_[id.index]; }
  const ValueInfo& operator[](Value value) const { return values_[value.index]; }
  Type typeOf(Value value) const { return values_[value.index].type; }

  /// The sizes of the arenas, for tables indexed by handle.
  size_t opCount() const { return ops_.size(); }
  size_t valueCount() const { return values_.size(); }

  /// The op that has `value` as a result; null for a parameter.
  const Op* definition(Value value) const;
  /// The same, but null unless it has this opcode.
  const Op* definition(Value value, Opcode opcode) const;
  /// The bits of `value`, if a `const` defines it.
  std::optional<uint64_t> constant(Value value) const;

  /// Adds an op that has no results yet and is in no region. Builder is the usual way.
  OpId addOp(Op op);
  Value addResult(OpId id, Type type);
  Value addLoopParameter(OpId loop, Type type);
  /// Fills in `parameter.value`.
  Value addParameter(Parameter parameter, Type type);
  /// Returns the index that an `address` op takes.
  uint32_t addVariable(Variable variable);

  /// These renumber the values that follow. The caller mends the operands that fed the one removed.
  void removeResult(OpId id, uint32_t position);
  void removeLoopParameter(OpId loop, uint32_t position);

 private:
  Value append(std::vector<Value>& list, Type type, ValueInfo::Kind kind, OpId owner);
  void remove(std::vector<Value>& list, uint32_t position);

  std::deque<Op> ops_;
  std::deque<ValueInfo> values_;
};

}  // namespace rewarp::ir

template <typename Tag>
struct std::hash<rewarp::ir::Handle<Tag>> {
  size_t operator()(rewarp::ir::Handle<Tag> handle) const noexcept { return handle.index; }
};
