#include "transform/queries.h"

#include <utility>

namespace rewarp::transform {

using namespace ir;

namespace {

void collectJumps(const Kernel& kernel, std::span<const Region> regions, Opcode opcode, OpId target,
                  std::vector<OpId>& found) {
  for (const Region& region : regions) {
    for (const OpId id : region.ops) {
      const Op& op = kernel[id];
      if (op.opcode == opcode && op.target == target) found.push_back(id);
      if (op.has(Construct) && op.opcode != Opcode::Threads) collectJumps(kernel, op.regions, opcode, target, found);
    }
  }
}

}  // namespace

bool same(const Kernel& kernel, Value a, Value b) {
  if (a == b) return true;
  const std::optional<uint64_t> bits = kernel.constant(a);
  return bits && bits == kernel.constant(b) && kernel.typeOf(a) == kernel.typeOf(b);
}

bool isCheap(const Kernel& kernel, const Op& op) {
  switch (op.opcode) {
    case Opcode::SDiv:
    case Opcode::UDiv:
    case Opcode::SRem:
    case Opcode::URem: return kernel.constant(op.operands[1]).has_value();
    case Opcode::FDiv:
    case Opcode::Sqrt: return false;
    default: return op.has(Pure) && !op.has(Maths);
  }
}

bool dependsOnLayout(const Op& op) { return op.opcode >= Opcode::IsShared && op.opcode <= Opcode::SharedPointer; }

bool mayChange(const analysis::Provenance& provenance, const Op& op, Value address) {
  if (!isPlainAccess(op)) return op.has(Reads | Writes | Orders | WarpWide) || op.opcode == Opcode::Backoff;
  return op.opcode == Opcode::Store && provenance.mayAlias(address, op.operands[0]);
}

bool isPerThread(const Kernel& kernel, const Op& op) {
  return op.opcode == Opcode::ThreadId ||
         (op.opcode == Opcode::Address && kernel.variables[op.immediate].space == Variable::Space::Local);
}

Value negated(const Kernel& kernel, Value condition) {
  const Op* op = kernel.definition(condition, Opcode::Xor);
  return op != nullptr && kernel.constant(op->operands[1]) == 1 ? op->operands[0] : Value{};
}

Value negate(Builder& out, Value condition) {
  const Value plain = negated(out.kernel(), condition);
  return plain ? plain : out.logicalNot(condition);
}

void replaceOperands(Op& op, const ValueMap& replacements) {
  for (Value& operand : op.operands) {
    if (const auto it = replacements.find(operand); it != replacements.end()) operand = it->second;
  }
}

std::vector<OpId> findJumps(const Kernel& kernel, std::span<const Region> regions, Opcode opcode, OpId target) {
  std::vector<OpId> found;
  collectJumps(kernel, regions, opcode, target, found);
  return found;
}

std::vector<OpId> breaksOf(const Kernel& kernel, OpId construct) {
  return findJumps(kernel, kernel[construct].regions, Opcode::Break, construct);
}

std::vector<OpId> continuesOf(const Kernel& kernel, OpId loop) {
  return findJumps(kernel, kernel[loop].regions, Opcode::Continue, loop);
}

bool armEnds(const Kernel& kernel, OpId id, size_t arm) {
  const Region& region = kernel[id].regions[arm];
  return kernel[region.ops.back()].target == id || !findJumps(kernel, {&region, 1}, Opcode::Break, id).empty();
}

bool isEmptyArm(const Kernel& kernel, OpId id, size_t arm) {
  return kernel[id].results.empty() && kernel[kernel[id].regions[arm].ops.front()].target == id;
}

bool isGuard(const Kernel& kernel, OpId id) {
  return kernel[id].opcode == Opcode::If && isEmptyArm(kernel, id, 1) && !armEnds(kernel, id, 0);
}

void appendGuard(Builder& out, Value condition, std::vector<OpId> ops) {
  const OpId guard = out.ifElse(condition);
  out.kernel()[guard].regions[0].ops = std::move(ops);
  out.inside(guard, 1).breakFrom(guard);
}

}  // namespace rewarp::transform
