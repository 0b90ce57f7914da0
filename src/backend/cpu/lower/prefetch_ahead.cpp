#include "backend/cpu/lower/prefetch_ahead.h"

#include <utility>

#include "analysis/provenance.h"
#include "ir/memory.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

namespace rewarp::cpu {
namespace {

using ir::Opcode;
using ir::Value;

/// A short block is over sooner than memory answers.
constexpr uint64_t kBlocksAhead = 2;

class Prefetcher {
 public:
  Prefetcher(ir::Kernel& kernel, uint32_t threads) : kernel_(kernel), threads_(threads), provenance_(kernel) {}

  /// `steps` has what each parameter of the loop that is looked ahead in gains; it is empty to look to a later block.
  void visit(ir::Region& region, const ir::ValueMap& steps) {
    for (const ir::OpId id : std::exchange(region.ops, {})) {
      ir::Op& op = kernel_[id];
      ir::Builder b(kernel_, region.ops, op.location);
      if (op.opcode == Opcode::Loop) {
        if (ir::anyOpHas(kernel_, id, ir::BlockWide)) visit(op.regions[0], stepsOf(id));
      } else {
        for (ir::Region& nested : op.regions) visit(nested, steps);
      }
      if (op.opcode == Opcode::Load && ir::isPlainAccess(op) && !provenance_.staysInBlock(op.operands[0])) {
        ir::ValueMap known;
        const Value ahead = advance(b, op.operands[0], steps, known);
        if (ahead != op.operands[0]) b.emit(Opcode::Prefetch, {ahead});
      }
      b.append(id);
    }
  }

 private:
  /// A loop that steps by the block's size reads on without a gap, and needs no help until it ends.
  ir::ValueMap stepsOf(ir::OpId loop) const {
    const ir::Region& body = kernel_[loop].regions[0];
    const ir::Op& last = kernel_[body.ops.back()];
    ir::ValueMap steps;
    if (last.opcode != Opcode::Continue || last.target != loop) return steps;
    for (size_t i = 0; i < body.parameters.size(); ++i) {
      const ir::Op* sum = kernel_.definition(last.operands[i]);
      if (sum == nullptr || (sum->opcode != Opcode::Add && sum->opcode != Opcode::PtrAdd)) continue;
      const size_t own = sum->operands[0] == body.parameters[i] ? 0 : 1;
      const Value step = sum->operands[1 - own];
      const bool invariant = kernel_.constant(step) || !definedIn(loop, step);
      if (sum->operands[own] == body.parameters[i] && invariant && kernel_.constant(step) != threads_) {
        steps[body.parameters[i]] = step;
      }
    }
    return steps;
  }

  bool definedIn(ir::OpId loop, Value value) const {
    bool found = false;
    ir::walk(kernel_, loop, [&](ir::OpId id) { found |= id == kernel_[value].owner; });
    return found;
  }

  /// What `value` will be one step on, as far as pure ops tell.
  Value advance(ir::Builder& b, Value value, const ir::ValueMap& steps, ir::ValueMap& known) {
    if (const auto found = known.find(value); found != known.end()) return found->second;
    if (const auto step = steps.find(value); step != steps.end()) {
      const std::optional<uint64_t> bits = kernel_.constant(step->second);
      const Value amount = bits ? b.constant(kernel_.typeOf(step->second), *bits) : step->second;
      return known[value] =
                 b.emit(kernel_.typeOf(value) == ir::Type::Ptr ? Opcode::PtrAdd : Opcode::Add, {value, amount});
    }
    const ir::Op* op = kernel_.definition(value);
    if (op == nullptr || !op->has(ir::Pure)) return value;
    if (op->opcode == Opcode::BlockId && op->immediate == 0 && steps.empty()) {
      return known[value] = b.withConstant(Opcode::Add, value, kBlocksAhead);
    }
    std::vector<Value> operands = op->operands;
    for (Value& operand : operands) operand = advance(b, operand, steps, known);
    return known[value] = operands == op->operands ? value : b.emit(op->opcode, kernel_.typeOf(value), operands);
  }

  ir::Kernel& kernel_;
  const uint32_t threads_;
  const analysis::Provenance provenance_;
};

}  // namespace

void prefetchAhead(ir::Kernel& kernel, uint32_t threads) {
  if (ir::anyOpHas(kernel, kernel.body, ir::BlockWide)) Prefetcher(kernel, threads).visit(kernel.body, {});
}

}  // namespace rewarp::cpu
