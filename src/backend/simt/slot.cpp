#include "backend/simt/slot.h"

#include <bit>

namespace rewarp::simt {

using ir::Opcode;
using ir::Type;
using Space = ir::Variable::Space;

Slot::Slot(ir::Kernel& kernel, Type type, Space space) : type_(type) {
  const uint32_t size = ir::sizeOf(storedType());
  const std::string name = "slot" + std::to_string(kernel.variables.size());
  variable_ = kernel.addVariable({.name = name, .space = space, .size = size, .alignment = size, .elementSize = size});
}

Slot::Slot(ir::Kernel& kernel, Type type, uint32_t threads) : Slot(kernel, type, Space::Striped) {
  kernel.variables[variable_].size *= threads;
}

ir::Value Slot::address(ir::Builder& b) const {
  const ir::Value base = b.leaf(Opcode::Address, variable_);
  if (b.kernel().variables[variable_].space != Space::Striped) return base;
  const ir::Value thread = b.emit(Opcode::ZExt, Type::I64, {b.leaf(Opcode::ThreadId, 0)});
  return b.emit(Opcode::PtrAdd, {base, b.withConstant(Opcode::Shl, thread, std::countr_zero(access().alignment))});
}

ir::Value Slot::load(ir::Builder& b) const {
  const ir::Value stored = b.load(storedType(), address(b), access());
  return type_ == Type::I1 ? b.withConstant(Opcode::SLt, stored, 0) : stored;
}

void Slot::store(ir::Builder& b, ir::Value value) const {
  if (type_ == Type::I1) value = b.emit(Opcode::SExt, storedType(), {value});
  b.access(Opcode::Store, {address(b), value}, access());
}

void Slot::add(ir::Builder& b, ir::Value value) const {
  b.access(Opcode::AtomicAdd, {address(b), value},
           {.alignment = access().alignment, .order = ir::Order::Relaxed, .scope = ir::Scope::Block});
}

}  // namespace rewarp::simt
