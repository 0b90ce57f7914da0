#include "transform/eliminate_dead_code.h"

#include <unordered_map>
#include <utility>

#include "ir/walk.h"
#include "transform/queries.h"

namespace rewarp::transform {
namespace {

using namespace ir;

class Eliminator {
 public:
  explicit Eliminator(Kernel& kernel)
      : kernel_(kernel), parents_(kernel.opCount()), liveOps_(kernel.opCount()), liveValues_(kernel.valueCount()) {}

  bool run() {
    markEffects(kernel_.body, {});
    while (!pending_.empty()) {
      const Value value = pending_.back();
      pending_.pop_back();
      markSources(value);
    }
    sweep(kernel_.body);
    removeVariables();
    return changed_;
  }

 private:
  /// A break to the construct directly around it matters only if that construct does.
  static bool hasEffect(const Op& op, OpId parent) {
    if (op.has(Terminator)) return !op.target || op.target != parent;
    if (op.opcode == Opcode::Load) return !isPlainAccess(op);
    if (op.has(Construct)) return op.opcode == Opcode::Loop;
    return !op.has(Pure) && op.opcode != Opcode::ActiveMask;
  }

  void markEffects(const Region& region, OpId parent) {
    for (const OpId id : region.ops) {
      const Op& op = kernel_[id];
      parents_[id.index] = parent;
      if (op.target) jumps_[op.target].push_back(id);
      if (hasEffect(op, parent)) mark(id);
      for (const Region& nested : op.regions) markEffects(nested, id);
    }
  }

  /// The operands of a jump or a loop are live one by one, with the values that they feed.
  void mark(OpId id) {
    for (; id && !liveOps_[id.index]; id = parents_[id.index]) {
      liveOps_[id.index] = true;
      const Op& op = kernel_[id];
      if (op.target || op.opcode == Opcode::Loop) continue;
      for (const Value operand : op.operands) mark(operand);
    }
  }

  void mark(Value value) {
    if (!liveValues_[value.index]) pending_.push_back(value);
    liveValues_[value.index] = true;
  }

  void markSources(Value value) {
    const ValueInfo& info = kernel_[value];
    if (!info.owner) return;
    mark(info.owner);
    if (!kernel_[info.owner].has(Construct)) return;
    const bool isParameter = info.kind == ValueInfo::Kind::LoopParameter;
    if (isParameter) mark(kernel_[info.owner].operands[info.position]);
    for (const OpId jump : jumps_[info.owner]) {
      if ((kernel_[jump].opcode == Opcode::Continue) == isParameter) mark(kernel_[jump].operands[info.position]);
    }
  }

  void sweep(Region& region) {
    const auto isDead = [&](OpId id) { return !liveOps_[id.index] && !kernel_[id].has(Terminator); };
    changed_ |= std::erase_if(region.ops, isDead) != 0;
    for (const OpId id : region.ops) {
      Op& op = kernel_[id];
      if (!op.has(Construct)) continue;
      for (size_t i = op.results.size(); i-- > 0;) {
        if (liveValues_[op.results[i].index]) continue;
        kernel_.removeResult(id, i);
        dropOperand(id, Opcode::Break, i);
      }
      for (size_t i = op.regions[0].parameters.size(); i-- > 0;) {
        if (liveValues_[op.regions[0].parameters[i].index]) continue;
        kernel_.removeLoopParameter(id, i);
        op.operands.erase(op.operands.begin() + i);
        dropOperand(id, Opcode::Continue, i);
      }
      for (Region& nested : op.regions) sweep(nested);
    }
  }

  void dropOperand(OpId target, Opcode opcode, size_t position) {
    for (const OpId id : jumps_[target]) {
      Op& jump = kernel_[id];
      if (jump.opcode == opcode) jump.operands.erase(jump.operands.begin() + position);
    }
    changed_ = true;
  }

  void removeVariables() {
    std::vector<std::vector<OpId>> uses(kernel_.variables.size());
    walk(kernel_, kernel_.body, [&](OpId id) {
      if (kernel_[id].opcode == Opcode::Address) uses[kernel_[id].immediate].push_back(id);
    });
    std::vector<Variable> variables = std::exchange(kernel_.variables, {});
    for (size_t i = 0; i < variables.size(); ++i) {
      changed_ |= uses[i].empty();
      if (uses[i].empty()) continue;
      const uint32_t index = kernel_.addVariable(std::move(variables[i]));
      for (const OpId id : uses[i]) kernel_[id].immediate = index;
    }
  }

  Kernel& kernel_;
  std::vector<OpId> parents_;
  std::unordered_map<OpId, std::vector<OpId>> jumps_;
  std::vector<bool> liveOps_;
  std::vector<bool> liveValues_;
  std::vector<Value> pending_;
  bool changed_ = false;
};

}  // namespace

bool eliminateDeadCode(Kernel& kernel) { return Eliminator(kernel).run(); }

}  // namespace rewarp::transform
