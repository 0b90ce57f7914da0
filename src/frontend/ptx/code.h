#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <string>

#include "frontend/ptx/value.h"
#include "ir/kernel.h"

namespace llvm {
class IRBuilderBase;
class Type;
}  // namespace llvm

namespace rewarp::ptx {

/// A variable of the code that is emitted.
struct Cell {
  Value address;
  Type type;

  Value get() const;
  void set(const Term& value) const;
};

/// Emits LLVM IR for the importer, in terms of the IR's ops. One that LLVM lacks, or leaves undefined for some
/// operands, is a call of `__rewarp_NAME`.
class Code {
 public:
  using Action = llvm::function_ref<void()>;

  explicit Code(llvm::IRBuilderBase& builder) : builder_(builder) {}

  Value constant(Type type, uint64_t bits);
  Value real(Type type, double number);
  Value word(uint32_t bits) { return constant(kU32, bits); }

  Value op(ir::Opcode opcode, Type result, const std::vector<Value>& operands = {});
  void effect(ir::Opcode opcode, const std::vector<Value>& operands = {});
  /// Calls a function that the module does not define, unless it does.
  Value call(const std::string& name, std::optional<Type> result, const std::vector<Value>& arguments);

  /// An access is naturally aligned, or as `access` says if that is more.
  Value load(Type type, Value address, const ir::Access& access = {});
  void store(Value address, Value value, const ir::Access& access = {});
  Value atomic(ir::Opcode opcode, Value address, const std::vector<Value>& operands, const ir::Access& access);
  void fence(const ir::Access& access);

  /// Memory of the thread's own, which lasts until the function returns.
  Value allocate(uint64_t size, uint32_t alignment, const std::string& name);
  Cell cell(Value initial);
  /// A register that nothing has written yet.
  Cell unwritten(Type type);
  /// A register that every function and `asm` of a thread shares; see placeThreadState.
  Cell threadState(const std::string& name, Type type);

  void when(Value condition, Action then, Action otherwise = {});
  void repeatWhile(llvm::function_ref<Value()> condition, Action body);
  /// A loop, and so the code is emitted once. The body gets the index.
  void repeat(Value count, llvm::function_ref<void(Value)> body);

  /// A kernel that can reach this point is rejected.
  void reject(std::string_view feature, std::string_view reason);

  llvm::Type* typeOf(Type type) const;

 private:
  llvm::Value* native(ir::Opcode opcode, llvm::Type* result, const std::vector<Value>& operands);
  Value builtin(std::string_view name, std::optional<Type> result, const std::vector<Value>& arguments);

  llvm::IRBuilderBase& builder_;
};

inline constexpr std::string_view kThreadStatePrefix = "ptx.state.";

}  // namespace rewarp::ptx
