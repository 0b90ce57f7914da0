#pragma once

#include <initializer_list>
#include <span>

#include "frontend/ptx/code.h"
#include "frontend/ptx/syntax.h"

namespace rewarp::ptx {

/// What a name stands for: a register, a variable, or a function, which is in the generic space.
struct Symbol {
  Space space = Space::Register;
  llvm::Value* address = nullptr;
  Type type;
};

/// Finds a name, or an element of a vector register as in "v.x".
using Names = llvm::function_ref<std::optional<Symbol>(const std::string&)>;

/// One instruction, as its semantics see it. They take the modifiers and operands that they understand, and `finish`
/// objects to the rest, so that none is ever ignored by accident.
class Instruction {
 public:
  using Operand = syntax::Operand;

  Instruction(const syntax::Instruction& syntax, Code& code, Names names);

  Code& code;

  const std::string& opcode() const { return syntax_.opcode; }
  void finish() const;
  [[noreturn]] void refuse() const;

  /// Each of these removes the first modifier that fits.
  bool take(std::string_view modifier);
  /// The position among `choices`.
  std::optional<size_t> choose(std::initializer_list<std::string_view> choices);
  size_t require(std::initializer_list<std::string_view> choices);
  std::optional<std::string_view> takeIf(llvm::function_ref<bool(std::string_view)> test);
  Space space();
  Type type();
  /// These refuse any other type. An integer is not packed, and has 16 bits or more.
  Type type(std::initializer_list<Type> allowed);
  Type integerType() { return type({kU16, kU32, kU64, kS32.withWidth(16), kS32, kS64}); }

  bool hasFloatType() const;

  size_t operandCount() const { return syntax_.operands.size(); }
  const Operand& operand(size_t index);
  bool isPredicate(size_t index);
  /// The registers of a vector operand. A scalar is a vector of one.
  std::vector<Operand> elements(size_t index, size_t count);

  /// A register may be wider than the type. Packed types are read and written as their bits.
  Value read(const Operand& operand, Type type);
  Value read(size_t index, Type type) { return read(operand(index), type); }
  void write(const Operand& operand, Value value);
  void write(size_t index, Value value) { write(operand(index), value); }
  /// Writes the first operand, which may be `d|p` as well as `d`.
  void writeWithPredicate(Value value, llvm::function_ref<Value()> predicate);
  /// Computes each lane of the first operand from those of the `count` that follow.
  void mapLanes(Type type, size_t count, llvm::function_ref<Value(std::span<const Value>)> function);

  /// The pointer that an operand in brackets gives.
  Value address(size_t index, Space space);
  /// What an operand names, if anything. `variable` leaves out registers.
  std::optional<Symbol> find(const Operand& operand) const;
  std::optional<Symbol> variable(const Operand& operand) const;

 private:
  std::string spelling() const;
  Value readName(const Operand& operand, Type type);
  void checkFits(const Operand& operand, Type declared, Type wanted) const;

  const syntax::Instruction& syntax_;
  Names names_;
  std::vector<std::string_view> modifiers_;
  size_t operandsUsed_ = 0;
};

/// An address in `space` as a pointer, and back. Only shared memory has addresses that differ from generic ones.
Value toPointer(Value address, Space space);
Value fromPointer(Value pointer, Space space);

/// The value of a number where `type` is wanted.
Value literal(Code& code, const syntax::Operand& number, Type type);

}  // namespace rewarp::ptx
