#include "transform/hoist_invariants.h"

#include <algorithm>
#include <utility>

#include "transform/queries.h"

namespace rewarp::transform {
namespace {

using namespace ir;

/// A level is a count of enclosing loops, with `threads` as one.
class Hoister {
 public:
  explicit Hoister(Kernel& kernel) : kernel_(kernel), levels_(kernel.valueCount()) {}

  void run() { visit(kernel_.body, {}); }

 private:
  /// The levels just inside the innermost `if` and the innermost `threads`.
  struct Floors {
    size_t conditional = 0;
    size_t threads = 0;
  };

  size_t lowestLevel(const Op& op, Floors floors) const {
    // A constant offset is free as part of an access, and would take up a register outside the loop.
    const bool isOffset = op.opcode == Opcode::PtrAdd && kernel_.constant(op.operands[1]);
    if (!op.has(Pure) || isOffset) return beforeLoops_.size();
    size_t level = isPerThread(kernel_, op) ? floors.threads : isCheap(kernel_, op) ? 0 : floors.conditional;
    for (const Value operand : op.operands) level = std::max(level, levels_[operand.index]);
    return level;
  }

  void visit(Region& region, Floors floors) {
    const size_t here = beforeLoops_.size();
    for (const Value parameter : region.parameters) levels_[parameter.index] = here;
    for (const OpId id : std::exchange(region.ops, {})) {
      Op& op = kernel_[id];
      const bool repeats = op.opcode == Opcode::Loop || op.opcode == Opcode::Threads;
      if (repeats) beforeLoops_.push_back(&region.ops);
      for (Region& nested : op.regions) {
        visit(nested, {op.opcode == Opcode::If ? here : floors.conditional,
                       op.opcode == Opcode::Threads ? here + 1 : floors.threads});
      }
      if (repeats) beforeLoops_.pop_back();

      const size_t level = lowestLevel(op, floors);
      (level == here ? region.ops : *beforeLoops_[level]).push_back(id);
      for (const Value result : op.results) levels_[result.index] = level;
    }
  }

  Kernel& kernel_;
  std::vector<size_t> levels_;
  /// For each enclosing loop, the list that it joins once its body is done.
  std::vector<std::vector<OpId>*> beforeLoops_;
};

}  // namespace

void hoistInvariants(Kernel& kernel) { Hoister(kernel).run(); }

}  // namespace rewarp::transform
