#pragma once

#include <map>
#include <optional>

#include "api/types.h"
#include "ir/builder.h"
#include "ir/program.h"
#include "rewarp/builder.h"

namespace rewarp {

/// Stands for one kernel of one builder.
struct Value::Owner {
  std::weak_ptr<Builder::State> builder;
};

/// The Program so far. After a mistake it goes on with stand-in values, so that the caller's own code still runs.
struct Builder::State : std::enable_shared_from_this<State> {
  ir::Program program;
  std::shared_ptr<Value::Owner> owner;
  std::vector<ir::OpId>* region = nullptr;
  size_t depth = 0;
  /// The results of each construct that some `break` leaves.
  std::map<ir::OpId, Values> results;
  std::optional<Location> pinned;
  ir::Location here;
  std::optional<Problem> firstMistake;

  /// Locates what follows.
  void at(Caller caller);
  /// The same, for what belongs in a kernel.
  void inKernelAt(Caller caller);
  void mistake(std::string message, std::string fix);

  void startKernel(std::string_view name);
  void endKernel();
  ir::Kernel& kernel() { return program.kernels.back(); }
  ir::Builder out() { return {kernel(), *region, here}; }
  /// Whether the region has ended, which this does for one whose last construct nothing leaves by its end.
  bool hasEnded();

  Value wrap(ir::Value value, Type type, std::optional<Type> element = {}) const {
    return {type, element, owner, value.index};
  }
  /// A number becomes a constant of `wanted`, or without that of its own type.
  Value resolve(const Operand& operand, std::optional<Type> wanted = {});
  Value constant(const Operand& number, Type type);
  Value standIn(Type type) { return wrap(out().emit(ir::Opcode::Undef, api::toIr(type)), type); }

  /// An op of the table. The verifier checks its types later.
  Value apply(ir::Opcode opcode, const std::vector<Operand>& operands, std::optional<Type> result = {},
              Access access = {});
  Value cast(const Value& value, Type type);
};

}  // namespace rewarp
