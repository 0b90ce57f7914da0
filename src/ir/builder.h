#pragma once

#include <span>
#include <vector>

#include "ir/kernel.h"

namespace rewarp::ir {

/// Appends ops to a list, with result types from the op table. It checks and folds nothing.
/// A pass rewrites a region by taking its list of ops and appending the old and the new to the emptied one.
class Builder {
 public:
  Builder(Kernel& kernel, std::vector<OpId>& ops, Location location = {})
      : location(location), kernel_(&kernel), ops_(&ops) {}

  /// Given to each new op.
  Location location;

  Kernel& kernel() const { return *kernel_; }

  /// A builder for one of a construct's regions.
  Builder inside(OpId construct, size_t region = 0) const;

  /// Appends an op that exists already.
  void append(OpId id) { ops_->push_back(id); }
  /// Appends any op, with these results.
  OpId append(Op op, std::span<const Type> results);

  /// An op whose operands settle its result's type. Returns no value for an op without a result.
  Value emit(Opcode opcode, std::vector<Value> operands = {});
  /// One whose operands do not: a conversion, or `undef`.
  Value emit(Opcode opcode, Type result, std::vector<Value> operands = {});
  /// An op with an immediate axis or index.
  Value leaf(Opcode opcode, uint64_t immediate);

  /// Drops the bits that `type` has no room for.
  Value constant(Type type, uint64_t bits);
  Value real(Type type, double value) { return constant(type, encodeFloat(value, type)); }
  /// `opcode` of `value` and a constant of the same type.
  Value withConstant(Opcode opcode, Value value, uint64_t bits);
  Value logicalNot(Value condition) { return withConstant(Opcode::Xor, condition, 1); }

  Value load(Type type, Value address, Access access);
  /// A store, a read-modify-write or a fence.
  Value access(Opcode opcode, std::vector<Value> operands, Access access);

  /// Constructs, whose regions start empty.
  OpId ifElse(Value condition, std::span<const Type> results = {});
  OpId block(std::span<const Type> results = {});
  OpId loop(std::vector<Value> initial, std::span<const Type> results = {});

  OpId breakFrom(OpId target, std::vector<Value> results = {});
  OpId continueWith(OpId loop, std::vector<Value> parameters = {});

 private:
  Value appendSimple(Op op);

  Kernel* kernel_;
  std::vector<OpId>* ops_;
};

std::vector<Type> typesOf(const Kernel& kernel, std::span<const Value> values);

}  // namespace rewarp::ir
