#include "analysis/waiting.h"

#include "analysis/uniformity.h"
#include "ir/walk.h"

namespace rewarp::analysis {
namespace {

using ir::Opcode;

class LoopInspector {
 public:
  LoopInspector(const ir::Kernel& kernel, ir::OpId loop)
      : kernel_(kernel), loop_(loop), body_(kernel[loop].regions[0]) {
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
      return polls(op) || (sharesNews && op.opcode == Opcode::Load) || known.anyOperandVaries(op);
    });
    bool found = false;
    ir::walk(kernel_, body_, [&](ir::OpId id) {
      const ir::Op& op = kernel_[id];
      const bool leaves = op.target == loop_ ? op.opcode == Opcode::Break : !inside_.contains(op.target);
      found |= op.has(ir::Terminator) && leaves && dependence.diverges(id);
    });
    return found;
  }

 private:
  bool polls(const ir::Op& op) const {
    if (!op.has(ir::Reads) || !used_.contains(op.result())) return false;
    // A retry expects what it last saw; a lock always expects the same.
    if (op.opcode == Opcode::AtomicCas) return isInvariant(op.operands[1]);
    return op.access.isVolatile || op.access.order != ir::Order::None;
  }

  bool isInvariant(ir::Value value) const { return kernel_.constant(value) || !inside_.contains(kernel_[value].owner); }

  const ir::Kernel& kernel_;
  const ir::OpId loop_;
  const ir::Region& body_;
  std::unordered_set<ir::OpId> inside_;
  std::unordered_set<ir::Value> used_;
};

}  // namespace

std::unordered_set<ir::OpId> findWaitingLoops(const ir::Kernel& kernel) {
  std::unordered_set<ir::OpId> loops;
  ir::walk(kernel, kernel.body, [&](ir::OpId id) {
    if (kernel[id].opcode == Opcode::Loop && LoopInspector(kernel, id).waits()) loops.insert(id);
  });
  return loops;
}

}  // namespace rewarp::analysis
