#include "interpreter/roles.h"

#include <algorithm>
#include <map>
#include <utility>

#include "ir/walk.h"

namespace rewarp::interpreter {
namespace {

using ir::Opcode;
using Values = std::vector<ir::Value>;
using ValueSet = std::vector<bool>;

/// Which values each value comes from, and which values are put to each kind of use.
class Flow {
 public:
  explicit Flow(const ir::Kernel& kernel)
      : kernel_(kernel), data_(kernel.valueCount()), control_(kernel.valueCount()), used_(kernel.valueCount()) {
    visit(kernel.body);
    for (const auto& [variable, loaded] : loaded_) {
      for (const ir::Value value : loaded) append(control_[value.index], stored_[variable]);
    }
  }

  bool isUsed(ir::Value value) const { return used_[value.index]; }
  ValueSet endingLoops() const { return sourcesOf(loopConditions_, true); }
  ValueSet reachingMemory() const { return sourcesOf(memoryOperands_, false); }
  ValueSet expectedByCas() const { return sourcesOf(expected_, false); }

 private:
  static void append(Values& to, const Values& values) { to.insert(to.end(), values.begin(), values.end()); }

  void visit(const ir::Region& region) {
    for (const ir::OpId id : region.ops) {
      const ir::Op& op = kernel_[id];
      for (const ir::Value operand : op.operands) used_[operand.index] = true;
      if (op.has(ir::Reads | ir::Writes)) {
        visitAccess(op);
      } else if (op.has(ir::Terminator)) {
        visitJump(op);
      } else if (op.has(ir::Construct)) {
        connect(op.regions.front().parameters, op.operands, {});
        open_.push_back(id);
        for (const ir::Region& nested : op.regions) visit(nested);
        open_.pop_back();
      } else if (!op.results.empty()) {
        data_[op.result().index] = op.operands;
      }
    }
  }

  void visitAccess(const ir::Op& op) {
    append(memoryOperands_, op.operands);
    if (op.opcode == Opcode::AtomicCas) expected_.push_back(op.operands[1]);
    // One thread often polls for its block, and hands the answer on in a shared scalar.
    if (const ir::Op* variable = kernel_.definition(op.operands[0], Opcode::Address)) {
      if (op.opcode == Opcode::Load) loaded_[variable->immediate].push_back(op.result());
      if (op.opcode == Opcode::Store) stored_[variable->immediate].push_back(op.operands[1]);
    }
  }

  void visitJump(const ir::Op& jump) {
    if (jump.opcode == Opcode::Unreachable) return;
    Values conditions;
    for (auto id = open_.rbegin(); id != open_.rend(); ++id) {
      const ir::Op& construct = kernel_[*id];
      if (construct.opcode == Opcode::If) conditions.push_back(construct.operands.front());
      if (construct.opcode == Opcode::Loop) append(loopConditions_, conditions);
      if (*id != jump.target) continue;
      const bool leaves = jump.opcode == Opcode::Break;
      connect(leaves ? construct.results : construct.regions.front().parameters, jump.operands, conditions);
      return;
    }
  }

  void connect(const Values& destinations, const Values& sources, const Values& conditions) {
    for (size_t i = 0; i < destinations.size(); ++i) {
      data_[destinations[i].index].push_back(sources[i]);
      append(control_[destinations[i].index], conditions);
    }
  }

  ValueSet sourcesOf(Values pending, bool throughControl) const {
    ValueSet reached(data_.size());
    while (!pending.empty()) {
      const uint32_t value = pending.back().index;
      pending.pop_back();
      if (reached[value]) continue;
      reached[value] = true;
      append(pending, data_[value]);
      if (throughControl) append(pending, control_[value]);
    }
    return reached;
  }

  const ir::Kernel& kernel_;
  std::vector<Values> data_;
  std::vector<Values> control_;
  ValueSet used_;
  std::vector<ir::OpId> open_;
  std::map<uint64_t, Values> loaded_;
  std::map<uint64_t, Values> stored_;
  Values loopConditions_;
  Values memoryOperands_;
  Values expected_;
};

/// Whether two values are the same expression. Unoptimised code computes an address anew for each access.
bool areAlike(const ir::Kernel& kernel, ir::Value a, ir::Value b, int depth = 12) {
  if (a == b) return true;
  const ir::Op* x = kernel.definition(a);
  const ir::Op* y = kernel.definition(b);
  if (depth == 0 || !x || !y || x->opcode != y->opcode || x->immediate != y->immediate) return false;
  if (!x->has(ir::Pure) && x->opcode != Opcode::Load) return false;
  return std::ranges::equal(x->operands, y->operands,
                            [&](ir::Value p, ir::Value q) { return areAlike(kernel, p, q, depth - 1); });
}

/// Whether an update leaves memory alone when a stale read made it seem worth trying.
bool checksAgain(Opcode opcode) {
  return ir::isReadModifyWrite(opcode) && opcode != Opcode::AtomicAdd && opcode != Opcode::AtomicFAdd &&
         opcode != Opcode::AtomicXor && opcode != Opcode::AtomicInc && opcode != Opcode::AtomicDec;
}

ir::Value withoutConstantOffsets(const ir::Kernel& kernel, ir::Value pointer) {
  const ir::Op* sum = kernel.definition(pointer, Opcode::PtrAdd);
  return sum && kernel.constant(sum->operands[1]) ? withoutConstantOffsets(kernel, sum->operands[0]) : pointer;
}

bool isCopyLoop(const ir::Kernel& kernel, const ir::Op& store) {
  const ir::Op* load = kernel.definition(store.operands[1], Opcode::Load);
  const ir::Op* address = kernel.definition(store.operands[0], Opcode::PtrAdd);
  return load && load->location == store.location && address &&
         kernel[address->operands[1]].kind == ir::ValueInfo::Kind::LoopParameter;
}

class Classifier {
 public:
  explicit Classifier(const ir::Kernel& kernel) : kernel_(kernel), flow_(kernel), roles_(kernel.opCount()) {}

  std::vector<Role> run() && {
    ir::walk(kernel_, kernel_.body, [&](ir::OpId id) {
      const ir::Op& op = kernel_[id];
      if (op.opcode == Opcode::Load) roles_[id.index] = classifyLoad(id);
      if (op.opcode == Opcode::Store) roles_[id.index] = classifyStore(op);
      if (ir::isReadModifyWrite(op.opcode)) roles_[id.index] = classifyUpdate(op);
    });
    return std::move(roles_);
  }

 private:
  Role classifyLoad(ir::OpId id) {
    const ir::Op& load = kernel_[id];
    const uint32_t value = load.result().index;
    if (load.access.order != ir::Order::None) return Role::Poll;
    if (load.access.isVolatile && (endsLoop_[value] || !reachesMemory_[value])) return Role::Poll;
    if (isExpected_[value]) return Role::Guess;
    plainLoads_.push_back(id);
    return Role::Plain;
  }

  Role classifyStore(const ir::Op& store) {
    const ir::Op* previous = std::exchange(previousStore_, &store);
    if (store.access.isVolatile || store.access.order != ir::Order::None) return Role::Signal;
    if (isCopyLoop(kernel_, store)) return Role::CopyLoop;
    const bool continues =
        previous && store.location.line != 0 && previous->location == store.location &&
        withoutConstantOffsets(kernel_, previous->operands[0]) == withoutConstantOffsets(kernel_, store.operands[0]);
    return continues ? Role::CopyTail : Role::Plain;
  }

  Role classifyUpdate(const ir::Op& update) {
    if (checksAgain(update.opcode)) markGuessesAt(update.operands[0]);
    const ir::Order order = update.access.order;
    const bool acquires = order >= ir::Order::Acquire && order != ir::Order::Release;
    return acquires || flow_.isUsed(update.result()) ? Role::Poll : Role::Signal;
  }

  void markGuessesAt(ir::Value address) {
    for (const ir::OpId load : plainLoads_) {
      if (areAlike(kernel_, kernel_[load].operands[0], address)) roles_[load.index] = Role::Guess;
    }
  }

  const ir::Kernel& kernel_;
  const Flow flow_;
  const ValueSet endsLoop_ = flow_.endingLoops();
  const ValueSet reachesMemory_ = flow_.reachingMemory();
  const ValueSet isExpected_ = flow_.expectedByCas();
  std::vector<ir::OpId> plainLoads_;
  const ir::Op* previousStore_ = nullptr;
  std::vector<Role> roles_;
};

}  // namespace

std::vector<Role> classifyAccesses(const ir::Kernel& kernel) { return Classifier(kernel).run(); }

}  // namespace rewarp::interpreter
