#pragma once

#include <algorithm>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "interpreter/checker.h"
#include "interpreter/collectives.h"
#include "interpreter/registers.h"
#include "interpreter/scheduler.h"
#include "runtime/format.h"

namespace rewarp::interpreter {

constexpr unsigned floatOperationsOf(ir::Opcode opcode) {
  using enum ir::Opcode;
  switch (opcode) {
    case Fma: return 2;
    case FAdd:
    case FSub:
    case FMul:
    case FDiv:
    case FMin:
    case FMax:
    case Sqrt:
    case AtomicFAdd: return 1;
    default: return ir::has(opcode, ir::Maths) ? 1 : 0;
  }
}

/// Runs instructions on the values of a domain. `schedule(run, machine)` interprets a launch with it.
template <ValueDomain Domain>
class Machine final : public Executor {
 public:
  Machine(Run& run, Domain& domain)
      : run_(run),
        domain_(domain),
        checker_(run),
        registers_(run, domain),
        collectives_(run, domain, registers_),
        rejoins_(run.code.size()) {
    for (uint64_t i = 0; i < run.launch.block.count(); ++i) threadIds_.push_back(positionOf(i, run.launch.block));
  }

  void start(const Block& block) override { registers_.add(block); }

  void run(Block& block, Thread& thread) override {
    frame_ = registers_.of(block, thread);
    while (thread.state == State::Ready) {
      ++run_.activity.operations;
      execute({block, thread, run_.code[thread.site]});
    }
  }

  void completeWarpOp(Block& block, Warp warp, Lanes lanes) override {
    collectives_.completeWarpOp(block, warp, lanes);
  }

  void completeBarrier(Block& block) override { collectives_.completeBarrier(block); }

  uint64_t fingerprint(const Block& block, const Thread& thread) override {
    const Frame<Domain> frame = registers_.of(block, thread);
    uint64_t hash = 0;
    for (uint32_t i = 0; i < run_.code.frameSize; ++i) hash = mixHash(hash, domain_.hash(frame[{1, i}].value));
    return hash;
  }

 private:
  using Value = Register<Domain>;

  /// A stretch of code that chooses values by an undefined condition.
  struct UndefinedChoice {
    Site end = 0;
    uint32_t origin = 0;
  };

  const Value& operand(const Step& step, size_t position) const { return frame_[step.instruction.operands[position]]; }
  Value& result(const Step& step) const { return frame_[step.instruction.result]; }
  uint64_t bits(const Value& value) const { return registers_.bits(value); }
  Value constant(ir::Type type, uint64_t bits, const Shadow& shadow = {}) {
    return {domain_.constant(type, bits), shadow};
  }

  /// The cases that break go on to the next instruction.
  void execute(const Step& step) {
    const Instruction& op = step.instruction;
    Thread& thread = step.thread;
    switch (op.action) {
      case Action::Compute: compute(step); break;
      case Action::Select: select(step); break;
      case Action::Reinterpret: reinterpret(step); break;
      case Action::AskSpace: askSpace(step); break;
      case Action::ToOffset: toOffset(step); break;
      case Action::ToPointer: toPointer(step); break;
      case Action::Undef: result(step) = constant(op.type, 0, {allOnes(op.type), thread.site}); break;
      case Action::ThreadId: result(step) = constant(op.type, threadIds_[thread.index][op.op->immediate]); break;
      case Action::BlockId: result(step) = constant(op.type, step.block.position[op.op->immediate]); break;
      case Action::Load:
      case Action::Store:
      case Action::Update: return access(step);
      case Action::Fence: checker_.fence(step); break;
      case Action::Barrier: thread.state = State::AtBarrier; return;
      case Action::NamedBarrier: return enterNamedBarrier(step);
      case Action::Exchange: return awaitMembers(step);
      case Action::ActiveMask: thread.state = State::Converging; return;
      case Action::Allocate: allocate(step); break;
      case Action::Free: checker_.free(step, bits(operand(step, 0)), operand(step, 0).shadow); break;
      case Action::Clock:
        result(step) = constant(ir::Type::I64, run_.activity.readClock(), {.taint = kSchedule});
        break;
      case Action::Print: print(step); break;
      case Action::Trap: return trap(step);
      case Action::Branch: return branch(step);
      case Action::Jump: return jump(step);
      case Action::Enter: iteration(step) = 0; return jump(step);
      case Action::Repeat: return repeat(step);
      case Action::Exit: return exit(step);
    }
    ++thread.site;
  }

  void compute(const Step& step) {
    const Instruction& op = step.instruction;
    const Value& a = operand(step, 0);
    const Value& b = operand(step, 1);
    const Value& c = operand(step, 2);
    Value& out = result(step);
    run_.floatOperations += floatOperationsOf(op.opcode);
    out.value = domain_.evaluate(op.opcode, op.type, op.resultType, a.value, b.value, c.value);
    out.shadow = a.shadow.isClean() && b.shadow.isClean() && c.shadow.isClean() ? Shadow{} : propagate(step);
    if (op.opcode == ir::Opcode::PtrAdd) out.shadow.object = a.shadow.object;
  }

  Shadow propagate(const Step& step) {
    const Instruction& op = step.instruction;
    const auto partial = [&](size_t i) {
      return PartialBits{domain_.bits(operand(step, i).value), operand(step, i).shadow.undefined};
    };
    Shadow shadow;
    for (size_t i = 0; i < 3; ++i) shadow.absorb(operand(step, i).shadow);
    shadow.undefined = operand(step, 2).shadow.undefined != 0
                           ? allOnes(op.resultType)
                           : undefinedBits(op.opcode, op.type, op.resultType, partial(0), partial(1));
    if (shadow.undefined != 0) shadow.origin = run_.origins.afterUse(step, shadow.origin);
    if (isFloat(op.type) && !isFloat(op.resultType) && op.opcode != ir::Opcode::Bitcast) {
      shadow.taint = decisive(shadow.taint);
    }
    return shadow;
  }

  void select(const Step& step) {
    const Value& condition = operand(step, 0);
    const std::optional<uint64_t> choice = domain_.bits(condition.value);
    if (!choice || condition.shadow.undefined != 0) return compute(step);
    result(step) = operand(step, *choice != 0 ? 1 : 2);
    result(step).shadow.taint |= condition.shadow.taint;
  }

  void reinterpret(const Step& step) {
    compute(step);
    losePointer(step.instruction.type, operand(step, 0));
    gainPointer(step.instruction.resultType, result(step));
  }

  /// Gives an op the result that the layout of memory decides.
  void derive(const Step& step, uint64_t answer) {
    const ir::Type type = step.instruction.resultType;
    const Shadow& from = operand(step, 0).shadow;
    result(step) = constant(type, answer, {from.undefined != 0 ? allOnes(type) : 0, from.origin, 0, from.taint});
  }

  void askSpace(const Step& step) {
    const Object* object = run_.memory.objectOf(bits(operand(step, 0)));
    const bool asksShared = step.instruction.opcode == ir::Opcode::IsShared;
    derive(step, object && object->kind == (asksShared ? Object::Kind::Shared : Object::Kind::Local));
  }

  void toOffset(const Step& step) {
    losePointer(ir::Type::Ptr, operand(step, 0));
    derive(step, run_.memory.sharedOffset(bits(operand(step, 0))));
  }

  void toPointer(const Step& step) {
    derive(step, run_.memory.sharedAddress(bits(operand(step, 0))));
    gainPointer(ir::Type::Ptr, result(step));
  }

  void allocate(const Step& step) {
    checker_.requireDefined(step, operand(step, 0).shadow, Use::Address);
    result(step) = constant(ir::Type::Ptr, run_.memory.allocate(bits(operand(step, 0))));
    gainPointer(ir::Type::Ptr, result(step));
  }

  void losePointer(ir::Type type, const Value& value) {
    if (type == ir::Type::Ptr) run_.memory.escape(bits(value), value.shadow.object);
  }

  void gainPointer(ir::Type type, Value& value) {
    if (type == ir::Type::Ptr) value.shadow.object = run_.memory.provenanceOf(bits(value));
  }

  void access(const Step& step) {
    if (run_.inLockStep() && choice_.end == 0 && !std::exchange(step.thread.hasConverged, false)) {
      step.thread.state = State::Converging;
      --run_.activity.operations;
      return;
    }
    const Instruction& op = step.instruction;
    const Value& pointer = operand(step, 0);
    const Place place = checker_.locate(step, bits(pointer), pointer.shadow);
    if (!place) {
      if (op.action != Action::Store) result(step) = constant(op.type, 0);
    } else if (op.action == Action::Load) {
      result(step) = {domain_.load(op.type, place.data), checker_.load(step, place, pointer.shadow)};
      gainPointer(op.type, result(step));
    } else if (op.action == Action::Store) {
      const Value& value = operand(step, 1);
      losePointer(op.type, value);
      checker_.store(step, place, pointer.shadow, value.shadow, domain_.store(op.type, place.data, value.value));
    } else {
      update(step, place);
    }
    ++step.thread.site;
  }

  void update(const Step& step, const Place& place) {
    const Instruction& op = step.instruction;
    run_.floatOperations += floatOperationsOf(op.opcode);
    const auto old = domain_.load(op.type, place.data);
    const auto next = domain_.evaluateAtomic(op.opcode, op.type, old, operand(step, 1).value, operand(step, 2).value);
    const bool changed = domain_.store(op.type, place.data, next);
    Shadow operands = operand(step, 1).shadow;
    operands.absorb(operand(step, 2).shadow);
    result(step) = {old, checker_.update(step, place, operand(step, 0).shadow, operands, changed)};
  }

  void awaitMembers(const Step& step) {
    Thread& thread = step.thread;
    checker_.requireDefined(step, operand(step, 0).shadow, Use::Mask);
    thread.mask = bits(operand(step, 0));
    thread.state = State::AtExchange;
    if (!contains(thread.mask, thread.lane())) {
      run_.faults.report(Fault::InvalidWarpMask, thread.site, [&] { return run_.wording.missingFromMask(step); });
    }
  }

  void enterNamedBarrier(const Step& step) {
    for (const size_t i : {0, 1}) checker_.requireDefined(step, operand(step, i).shadow, Use::Barrier);
    step.thread.barrier = bits(operand(step, 0)) % ir::kNamedBarriers;
    step.thread.expected = bits(operand(step, 1));
    step.thread.state = State::AtNamedBarrier;
  }

  runtime::MemoryReader reader(const Step& step) {
    return [&](uint64_t address, std::span<std::byte> bytes) { return checker_.readBytes(step, address, bytes); };
  }

  void print(const Step& step) {
    const std::string text = runtime::formatPrintf(bits(operand(step, 0)), bits(operand(step, 1)), reader(step));
    if (run_.launch.print) {
      run_.launch.print(text);
    } else {
      std::fwrite(text.data(), 1, text.size(), stdout);
    }
  }

  void trap(const Step& step) {
    run_.faults.report(Fault::AssertionFailed, step.thread.site, [&] {
      const uint64_t text = bits(operand(step, 0));
      return run_.wording.assertion(step, text == 0 ? "" : runtime::readString(text, reader(step)));
    });
    exit(step);
  }

  void branch(const Step& step) {
    Thread& thread = step.thread;
    const Value& condition = operand(step, 0);
    if (!condition.shadow.isClean()) noteDependence(step, condition.shadow);
    thread.site = bits(condition) != 0 ? thread.site + 1 : step.instruction.target;
  }

  void noteDependence(const Step& step, const Shadow& condition) {
    Thread& thread = step.thread;
    Site& rejoin = rejoins_[thread.site];
    if (rejoin == 0) rejoin = run_.code.rejoin(thread.site);
    if (condition.taint != 0) {
      thread.rejoin = thread.control != 0 ? std::max(thread.rejoin, rejoin) : rejoin;
      thread.control |= decisive(condition.taint);
    }
    // `a > b ? a : b` is a branch here and none on a GPU, and lanes whose result is dropped do run it on junk.
    if (condition.undefined != 0 && run_.code.onlySelects(thread.site, rejoin)) {
      choice_ = {std::max(choice_.end, rejoin), run_.origins.afterUse(step, condition.origin)};
    } else {
      checker_.requireDefined(step, condition, Use::Branch);
    }
  }

  // Values leave a construct only through moves, so only these take the taint of the branches that chose them.
  void jump(const Step& step) {
    Thread& thread = step.thread;
    const std::span<const Move> moves = run_.code.movesOf(step.instruction);
    if (moving_.size() < moves.size()) moving_.resize(moves.size());
    for (size_t i = 0; i < moves.size(); ++i) moving_[i] = frame_[moves[i].from];
    for (size_t i = 0; i < moves.size(); ++i) {
      Value& moved = frame_[moves[i].to] = moving_[i];
      moved.shadow.taint |= thread.control;
      if (choice_.end != 0) moved.shadow.absorb({allOnes(moves[i].type), choice_.origin});
    }
    thread.site = step.instruction.target;
    if (thread.site >= thread.rejoin) thread.control = 0;
    if (thread.site >= choice_.end) choice_ = {};
  }

  uint32_t& iteration(const Step& step) const {
    const Code& code = run_.code;
    return step.block.iterations[step.thread.index * code.loopDepth + code.loopOf(step.instruction).depth - 1];
  }

  void repeat(const Step& step) {
    Thread& thread = step.thread;
    ++iteration(step);
    thread.fuel -= static_cast<int32_t>(thread.site + 1 - step.instruction.target);
    jump(step);
    if (std::exchange(thread.hasPolled, false)) {
      thread.state = State::Polling;
    } else if (thread.fuel <= 0) {
      thread.state = State::Preempted;
    }
  }

  static void exit(const Step& step) {
    step.thread.state = State::Exited;
    --step.block.liveThreads;
  }

  Run& run_;
  Domain& domain_;
  Checker checker_;
  Registers<Domain> registers_;
  Collectives<Domain> collectives_;
  Frame<Domain> frame_{};   ///< Of the thread that is running.
  UndefinedChoice choice_;  ///< The one that it is in, if any. No thread stops inside one.
  std::vector<Value> moving_;
  std::vector<Dim3> threadIds_;
  std::vector<Site> rejoins_;  ///< By branch, once it has been needed.
};

}  // namespace rewarp::interpreter
