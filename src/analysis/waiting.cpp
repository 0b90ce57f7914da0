#include "analysis/waiting.h"

#include "analysis/provenance.h"
#include "analysis/uniformity.h"
#include "ir/walk.h"

namespace rewarp::analysis {
namespace {

using ir::Opcode;

class LoopInspector {
 public:
  LoopInspector(const ir::Kernel& kernel, const Provenance& provenance, ir::OpId loop)
      : kernel_(kernel), provenance_(provenance), loop_(loop), body_(kernel[loop].regions[0]) {
    ir::walk(kernel, loop, [&](ir::OpId id) {
      inside_.insert(id);
      used_.insert(kernel[id].operands.begin(), kernel[id].operands.end());
    });
  }

  /// Dependence on a poll spreads through data and control just as variation between threads does.
  bool waits() const {
    if (!ir::anyOp(kernel_, body_, [&](const ir::Op& op) { return polls(op); })) return false;
    const bool sharesNews = ir::anyOpHas(kernel_, body_, ir::Orders);
    const Uniformity dependence(kernel_, body_, [&](const ir::Op& op, const Uniformity& known) {
      return polls(op) || (op.opcode == Opcode::Load && (sharesNews || readsBack(op))) || known.anyOperandVaries(op);
    });
    bool found = false;
    bool maySkip = false;
    ir::walk(kernel_, body_, [&](ir::OpId id) {
      const ir::Op& op = kernel_[id];
      const bool leaves = op.target == loop_ ? op.opcode == Opcode::Break : !inside_.contains(op.target);
      found |= op.has(ir::Terminator) && leaves && (maySkip || dependence.diverges(id));
      maySkip |= op.opcode == Opcode::Continue && op.target == loop_ && dependence.diverges(id);
    });
    return found;
  }

 private:
  bool polls(const ir::Op& op) const {
    if (!op.has(ir::Reads) || !used_.contains(op.result())) return false;
    // A retry expects what it last saw; a lock or a turn expects a value of its own.
    if (op.opcode == Opcode::AtomicCas) return !wasJustRead(op.operands[1]);
    return op.access.isVolatile || op.access.order != ir::Order::None;
  }

  /// Whether `value` is what the loop has read in this iteration or, through a parameter, in the last.
  bool wasJustRead(ir::Value value, bool throughParameter = true) const {
    const ir::ValueInfo& info = kernel_[value];
    if (!inside_.contains(info.owner)) return false;
    if (const ir::Op* op = kernel_.definition(value)) {
      return op->opcode == Opcode::Bitcast ? wasJustRead(op->operands[0], throughParameter) : op->has(ir::Reads);
    }
    return throughParameter && !ir::anyOp(kernel_, info.owner, [&](const ir::Op& op) {
             return op.opcode == Opcode::Continue && op.target == info.owner &&
                    !wasJustRead(op.operands[info.position], false);
           });
  }

  /// A thread may keep what it has polled in memory.
  bool readsBack(const ir::Op& load) const {
    return ir::anyOp(kernel_, body_, [&](const ir::Op& op) {
      return op.opcode == Opcode::Store && provenance_.of(op.operands[0]) == provenance_.of(load.operands[0]);
    });
  }

  const ir::Kernel& kernel_;
  const Provenance& provenance_;
  const ir::OpId loop_;
  const ir::Region& body_;
  std::unordered_set<ir::OpId> inside_;
  std::unordered_set<ir::Value> used_;
};

}  // namespace

std::unordered_set<ir::OpId> findWaitingLoops(const ir::Kernel& kernel) {
  const Provenance provenance(kernel);
  std::unordered_set<ir::OpId> loops;
  ir::walk(kernel, kernel.body, [&](ir::OpId id) {
    if (kernel[id].opcode == Opcode::Loop && LoopInspector(kernel, provenance, id).waits()) loops.insert(id);
  });
  return loops;
}

}  // namespace rewarp::analysis
