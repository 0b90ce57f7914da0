#include "interpreter/code.h"

#include <algorithm>
#include <map>
#include <string>

#include "support/diagnostic.h"

namespace rewarp::interpreter {
namespace {

using ir::Opcode;

bool isLaunchInvariant(Opcode opcode) {
  return opcode == Opcode::Constant || opcode == Opcode::BlockDim || opcode == Opcode::GridDim ||
         opcode == Opcode::Address || opcode == Opcode::GlobalAddress;
}

Action actionOf(const ir::Op& op, bool involvesPointer) {
  switch (op.opcode) {
    case Opcode::Select: return Action::Select;
    case Opcode::Bitcast: return involvesPointer ? Action::Reinterpret : Action::Compute;
    case Opcode::IsShared:
    case Opcode::IsLocal: return Action::AskSpace;
    case Opcode::SharedOffset: return Action::ToOffset;
    case Opcode::SharedPointer: return Action::ToPointer;
    case Opcode::Undef: return Action::Undef;
    case Opcode::ThreadId: return Action::ThreadId;
    case Opcode::BlockId: return Action::BlockId;
    case Opcode::Load: return Action::Load;
    case Opcode::Store: return Action::Store;
    case Opcode::Fence: return Action::Fence;
    case Opcode::NamedBarrier:
    case Opcode::NamedArrive: return Action::NamedBarrier;
    case Opcode::ActiveMask: return Action::ActiveMask;
    case Opcode::Allocate: return Action::Allocate;
    case Opcode::Free: return Action::Free;
    case Opcode::Clock: return Action::Clock;
    case Opcode::Print: return Action::Print;
    case Opcode::Trap: return Action::Trap;
    case Opcode::If: return Action::Branch;
    case Opcode::Loop: return Action::Enter;
    case Opcode::Break: return Action::Jump;
    case Opcode::Continue: return Action::Repeat;
    case Opcode::Exit:
    case Opcode::Unreachable: return Action::Exit;
    default: break;
  }
  if (op.has(ir::Pure)) return Action::Compute;
  if (op.has(ir::Writes)) return Action::Update;
  if (op.has(ir::BlockWide)) return Action::Barrier;
  if (op.has(ir::WarpWide)) return Action::Exchange;
  throw Error(Failure::Unsupported,
              Diagnostic{.code = "unsupported_construct",
                         .message = "`" + std::string(nameOf(op.opcode)) +
                                    "` belongs to a back end's own lowering, and cannot be interpreted"});
}

/// Numbers frame slots by value while it lists the instructions, then lets values that are never live together share.
class Flattener {
 public:
  explicit Flattener(const ir::Kernel& kernel)
      : kernel_(kernel),
        roles_(classifyAccesses(kernel)),
        slots_(kernel.valueCount()),
        lifetimes_(kernel.valueCount()),
        jumps_(kernel.opCount()) {}

  Code run() && {
    code_.loops.emplace_back();
    code_.pool.emplace_back();
    for (const ir::Parameter& parameter : kernel_.parameters) addToPool(parameter.value);
    emit(kernel_.body);
    if (code_.size() >> kSiteBits != 0) {
      throw Error(Failure::Unsupported,
                  Diagnostic{.code = "unsupported_construct", .message = "the kernel is too long to interpret"});
    }
    shareSlots();
    return std::move(code_);
  }

 private:
  struct Lifetime {
    Site first = 0;
    Site last = 0;
    uint32_t outlives = 0;  ///< The last loop that uses the value and does not define it.
  };

  void addToPool(ir::Value value) {
    slots_[value.index].index = code_.pool.size();
    code_.pool.push_back(value);
  }

  Slot define(ir::Value value) {
    lifetimes_[value.index] = {code_.size(), code_.size()};
    defined_.push_back(value);
    return slots_[value.index] = {1, value.index};
  }

  Slot use(ir::Value value) {
    Lifetime& lifetime = lifetimes_[value.index];
    lifetime.last = code_.size();
    for (uint32_t loop = loop_; code_.loops[loop].head > lifetime.first; loop = code_.loops[loop].parent) {
      lifetime.outlives = loop;
    }
    return slots_[value.index];
  }

  ir::Type typeVariable(const ir::Op& op) const {
    const size_t position = infoOf(op.opcode).operands.find('T');
    if (position != std::string_view::npos) return kernel_.typeOf(op.operands[position]);
    return op.results.empty() ? ir::Type::I32 : kernel_.typeOf(op.result());
  }

  Instruction describe(ir::OpId id) const {
    const ir::Op& op = kernel_[id];
    Instruction instruction{.opcode = op.opcode, .type = typeVariable(op), .role = roles_[id.index], .loop = loop_};
    instruction.op = &op;
    if (!op.results.empty()) instruction.resultType = kernel_.typeOf(op.result());
    instruction.action = actionOf(op, instruction.type == ir::Type::Ptr || instruction.resultType == ir::Type::Ptr);
    return instruction;
  }

  void emit(const ir::Region& region) {
    for (const ir::OpId id : region.ops) {
      const ir::Op& op = kernel_[id];
      if (isLaunchInvariant(op.opcode)) {
        addToPool(op.result());
      } else if (op.has(ir::Construct)) {
        emitConstruct(id);
      } else if (op.opcode == Opcode::Break) {
        jumps_[op.target.index].push_back(code_.size());
        emitJump(id, kernel_[op.target].results, 0);
      } else if (op.opcode == Opcode::Continue) {
        emitJump(id, kernel_[op.target].regions.front().parameters, heads_.at(op.target));
      } else {
        emitSimple(id);
      }
    }
  }

  void emitSimple(ir::OpId id) {
    const ir::Op& op = kernel_[id];
    Instruction instruction = describe(id);
    std::ranges::transform(op.operands, instruction.operands.begin(), [&](ir::Value value) { return use(value); });
    if (!op.results.empty() && !op.has(ir::Construct)) instruction.result = define(op.result());
    code_.instructions.push_back(instruction);
  }

  void emitJump(ir::OpId id, const std::vector<ir::Value>& destinations, Site target) {
    Instruction jump = describe(id);
    jump.target = target;
    jump.firstMove = code_.moves.size();
    jump.moveCount = destinations.size();
    for (size_t i = 0; i < destinations.size(); ++i) {
      code_.moves.push_back({use(destinations[i]), use(kernel_[id].operands[i]), kernel_.typeOf(destinations[i])});
    }
    code_.instructions.push_back(jump);
  }

  void emitConstruct(ir::OpId id) {
    const ir::Op& op = kernel_[id];
    for (const ir::Value result : op.results) define(result);
    if (op.opcode == Opcode::Loop) {
      emitLoop(id);
    } else if (op.opcode == Opcode::Block) {
      emit(op.regions.front());
    } else {
      const Site branch = code_.size();
      emitSimple(id);
      emit(op.regions.front());
      code_.instructions[branch].target = code_.size();
      emit(op.regions.back());
    }
    for (const Site jump : jumps_[id.index]) code_.instructions[jump].target = code_.size();
  }

  void emitLoop(ir::OpId id) {
    const ir::Region& body = kernel_[id].regions.front();
    for (const ir::Value parameter : body.parameters) define(parameter);
    const Site head = heads_[id] = code_.size() + 1;
    emitJump(id, body.parameters, head);

    code_.loops.push_back({.parent = loop_, .depth = code_.loops[loop_].depth + 1, .head = head});
    code_.loopDepth = std::max(code_.loopDepth, code_.loops.back().depth);
    loop_ = code_.loops.size() - 1;
    emit(body);
    code_.loops[loop_].end = code_.size();
    loop_ = code_.loops[loop_].parent;
  }

  /// A linear scan. Small frames keep a whole block's threads in the cache.
  void shareSlots() {
    std::vector<uint32_t> assigned(kernel_.valueCount());
    std::multimap<Site, uint32_t> busyUntil;
    for (const ir::Value value : defined_) {
      const Lifetime& lifetime = lifetimes_[value.index];
      const bool isFree = !busyUntil.empty() && busyUntil.begin()->first < lifetime.first;
      assigned[value.index] = isFree ? busyUntil.extract(busyUntil.begin()).mapped() : code_.frameSize++;
      busyUntil.emplace(std::max(lifetime.last, code_.loops[lifetime.outlives].end), assigned[value.index]);
    }
    const auto rename = [&](Slot& slot) {
      if (slot.inFrame) slot.index = assigned[slot.index];
    };
    for (Instruction& instruction : code_.instructions) {
      rename(instruction.result);
      std::ranges::for_each(instruction.operands, rename);
    }
    for (Move& move : code_.moves) {
      rename(move.to);
      rename(move.from);
    }
  }

  const ir::Kernel& kernel_;
  std::vector<Role> roles_;
  std::vector<Slot> slots_;
  std::vector<Lifetime> lifetimes_;
  std::vector<ir::Value> defined_;
  std::vector<std::vector<Site>> jumps_;  ///< The breaks from each construct.
  std::map<ir::OpId, Site> heads_;
  uint32_t loop_ = 0;
  Code code_;
};

}  // namespace

// Widens a range of sites around the branch until no path leaves it but by its end.
Site Code::rejoin(Site branch) const {
  Site low = branch;
  Site high = branch + 1;
  for (Site site = low; site < high;) {
    const Instruction& instruction = instructions[site++];
    switch (instruction.action) {
      case Action::Branch: high = std::max(high, instruction.target + 1); break;
      case Action::Jump: high = std::max(high, instruction.target); break;
      case Action::Repeat:
        high = std::max(high, loopOf(instruction).end);
        if (instruction.target < low) site = low = instruction.target;
        break;
      case Action::Exit:
        if (instruction.opcode == Opcode::Exit && instructions[site - 2].action != Action::Trap) return size();
        break;
      default: high = std::max(high, site + 1);
    }
  }
  return high;
}

bool Code::onlySelects(Site begin, Site end) const {
  return std::all_of(instructions.begin() + begin, instructions.begin() + end, [](const Instruction& instruction) {
    return instruction.op->has(ir::Pure) || instruction.action == Action::Branch ||
           instruction.action == Action::Jump ||
           (instruction.action == Action::Load && instruction.role == Role::Plain);
  });
}

Code flatten(const ir::Kernel& kernel) { return Flattener(kernel).run(); }

}  // namespace rewarp::interpreter
