#include "backend/cpu/lower/lock_step.h"

#include <algorithm>
#include <map>

#include "ir/walk.h"

namespace rewarp::cpu {

using ir::Opcode;

bool needsLockStep(const ir::Kernel& kernel, const ir::Region& region, const analysis::Provenance& provenance) {
  struct Use {
    ir::Value address;
    bool severalAddresses = false;
    bool read = false;
    bool written = false;
  };
  std::map<analysis::Object, Use> uses;
  const auto communicates = [&](const ir::Op& op, analysis::Object object) {
    const bool isVariable = object.kind == analysis::Object::Kind::Variable;
    if (isVariable && kernel.variables[object.index].space == ir::Variable::Space::Striped) return false;
    Use& use = uses.try_emplace(object, op.operands[0]).first->second;
    use.severalAddresses |= use.address != op.operands[0];
    (op.opcode == Opcode::Load ? use.read : use.written) = true;
    return use.severalAddresses && use.read && use.written;
  };
  return ir::anyOp(kernel, region, [&](const ir::Op& op) {
    if (op.has(ir::WarpWide) || op.access.isVolatile) return true;
    if (op.opcode != Opcode::Load && op.opcode != Opcode::Store) return false;
    return std::ranges::any_of(provenance.of(op.operands[0]), [&](auto object) { return communicates(op, object); });
  });
}

}  // namespace rewarp::cpu
