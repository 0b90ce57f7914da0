#include "analysis/uniformity.h"

#include <algorithm>

#include "ir/walk.h"

namespace rewarp::analysis {

using ir::Opcode;

namespace {

Uniformity::Rule variesInBlock(const ir::Kernel& kernel) {
  return [&kernel](const ir::Op& op, const Uniformity& known) {
    if (op.opcode == Opcode::ThreadId || op.has(ir::WarpWide | ir::Writes)) return true;
    if (op.opcode == Opcode::Allocate || op.opcode == Opcode::Clock) return true;
    if (op.opcode == Opcode::Address) return kernel.variables[op.immediate].space == ir::Variable::Space::Local;
    if (op.opcode == Opcode::BarrierCount) return false;
    return op.access.isVolatile || op.access.order != ir::Order::None || known.anyOperandVaries(op);
  };
}

}  // namespace

Uniformity::Uniformity(const ir::Kernel& kernel) : Uniformity(kernel, kernel.body, variesInBlock(kernel)) {}

Uniformity::Uniformity(const ir::Kernel& kernel, const ir::Region& root, const Rule& rule)
    : kernel_(kernel), varying_(kernel.valueCount()), facts_(kernel.opCount()) {
  ir::walk(kernel, root, [&](ir::OpId id) {
    const ir::Op& op = kernel[id];
    if (op.opcode == Opcode::Break) ++facts_[op.target.index].breaks;
    if (op.opcode == Opcode::Continue) ++facts_[op.target.index].continues;
  });
  while (changed_) {
    changed_ = false;
    visit(root, rule);
  }
}

bool Uniformity::anyOperandVaries(const ir::Op& op) const {
  return std::ranges::any_of(op.operands, [&](ir::Value operand) { return varies(operand); });
}

void Uniformity::visit(const ir::Region& region, const Rule& rule) {
  const bool inDivergent = !enclosing_.empty() && (diverges(enclosing_.back()) || !isConvergent(enclosing_.back()));
  for (const ir::OpId id : region.ops) {
    const ir::Op& op = kernel_[id];
    facts_[id.index].inDivergent = inDivergent;
    if (op.has(ir::Terminator)) {
      visitJump(id);
    } else if (op.has(ir::Construct)) {
      if (op.opcode == Opcode::If) set(facts_[id.index].diverges, varies(op.operands[0]));
      const std::vector<ir::Value>& parameters = op.regions[0].parameters;
      for (size_t i = 0; i < parameters.size(); ++i) mark(parameters[i], varies(op.operands[i]));
      enclosing_.push_back(id);
      for (const ir::Region& nested : op.regions) visit(nested, rule);
      enclosing_.pop_back();
    } else if (!op.results.empty()) {
      mark(op.result(), rule(op, *this));
    }
  }
}

void Uniformity::visitJump(ir::OpId id) {
  const ir::Op& jump = kernel_[id];
  const bool continues = jump.opcode == Opcode::Continue;
  bool apart = false;
  bool repeats = false;
  for (size_t depth = enclosing_.size(); depth-- > 0;) {
    const ir::OpId construct = enclosing_[depth];
    // Threads that have left a loop are no concern of those that go round it again.
    if (continues && construct == jump.target) break;
    apart |= diverges(construct);
    repeats |= kernel_[construct].opcode == Opcode::Loop;
    if (construct == jump.target) break;
  }
  if (!jump.target) {
    set(facts_[id.index].diverges, apart);
    return;
  }

  Facts& target = facts_[jump.target.index];
  apart |= continues && target.continuesApart;
  set(facts_[id.index].diverges, apart);
  set(target.diverges, apart);
  set(target.continuesApart, continues && apart);

  // Where one jump is the only way to its target, and runs once, all the threads that arrive took it together.
  const bool mixes = apart && (repeats || (continues ? target.continues : target.breaks) > 1);
  const ir::Op& construct = kernel_[jump.target];
  const std::vector<ir::Value>& receivers = continues ? construct.regions[0].parameters : construct.results;
  for (size_t i = 0; i < receivers.size(); ++i) mark(receivers[i], mixes || varies(jump.operands[i]));
}

void Uniformity::mark(ir::Value value, bool varying) {
  if (!varying || varying_[value.index]) return;
  varying_[value.index] = true;
  changed_ = true;
}

void Uniformity::set(bool& fact, bool value) {
  changed_ |= value && !fact;
  fact |= value;
}

}  // namespace rewarp::analysis
