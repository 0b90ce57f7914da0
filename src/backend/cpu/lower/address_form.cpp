#include "backend/cpu/lower/address_form.h"

namespace rewarp::cpu {
namespace {

using ir::Opcode;

/// Shared subexpressions would otherwise make the walk exponential.
constexpr int kMostSteps = 64;

struct Decomposer {
  const ir::Kernel& kernel;
  bool throughExtensions;
  AddressForm form;
  int steps = 0;

  void add(ir::Value value, uint64_t factor) {
    const ir::Op* op = kernel.definition(value);
    if (op == nullptr || ++steps > kMostSteps || !split(*op, factor)) form.terms[value] += factor;
  }

  bool split(const ir::Op& op, uint64_t factor) {
    const ir::Type type = kernel.typeOf(op.result());
    switch (op.opcode) {
      case Opcode::Constant: form.constant += factor * ir::signExtend(op.immediate, type); return true;
      case Opcode::PtrAdd:
      case Opcode::Add:
      case Opcode::Sub:
        add(op.operands[0], factor);
        add(op.operands[1], op.opcode == Opcode::Sub ? -factor : factor);
        return true;
      case Opcode::Mul:
      case Opcode::Shl: {
        const std::optional<uint64_t> by = kernel.constant(op.operands[1]);
        if (!by || (op.opcode == Opcode::Shl && *by >= ir::bitWidth(type))) return false;
        add(op.operands[0], op.opcode == Opcode::Shl ? factor << *by : factor * ir::signExtend(*by, type));
        return true;
      }
      case Opcode::SExt:
      case Opcode::ZExt:
        if (!throughExtensions || kernel.typeOf(op.operands[0]) != ir::Type::I32) return false;
        add(op.operands[0], factor);
        return true;
      default: return false;
    }
  }
};

}  // namespace

AddressForm decomposeAddress(const ir::Kernel& kernel, ir::Value address, bool throughExtensions) {
  Decomposer decomposer{kernel, throughExtensions};
  decomposer.add(address, 1);
  return decomposer.form;
}

}  // namespace rewarp::cpu
