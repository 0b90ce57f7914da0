// The ops that are not control flow.

#include <fmt/core.h>

#include "intent/trace/executor.h"
#include "intent/trace/paths.h"

namespace rewarp::intent {
namespace {

using ir::kWarpSize;
using ir::Opcode;

/// The pure op that an atomic applies, where the order of updates does not matter over the reals.
Opcode updateOf(Opcode atomic) {
  switch (atomic) {
    case Opcode::AtomicAdd: return Opcode::Add;
    case Opcode::AtomicFAdd: return Opcode::FAdd;
    case Opcode::AtomicSMin: return Opcode::SMin;
    case Opcode::AtomicSMax: return Opcode::SMax;
    case Opcode::AtomicUMin: return Opcode::UMin;
    case Opcode::AtomicUMax: return Opcode::UMax;
    default: throw GiveUp(fmt::format("a plan has nothing like `{}`", nameOf(atomic)));
  }
}

}  // namespace

void Executor::leaf(const ir::Op& op, const Lanes& lanes) {
  const Shape& shape = stage_.shape;
  const ir::Value result = op.result();
  switch (op.opcode) {
    case Opcode::Constant: return setUniform(result, {op.immediate});
    case Opcode::Undef: return setUniform(result, Datum::of(kUndefined));
    case Opcode::BlockDim: return setUniform(result, {shape.block[op.immediate]});
    case Opcode::GridDim: return setUniform(result, {shape.grid[op.immediate]});
    case Opcode::Address:
      return setUniform(result, {.object = static_cast<uint8_t>(1 + kernel_.parameters.size() + op.immediate)});
    case Opcode::BlockId: {
      Triple slope{};
      slope[op.immediate] = box_->extent()[op.immediate] > 1 ? 1 : 0;
      return setUniform(result, {.bits = static_cast<uint64_t>(origin_[op.immediate]), .slope = box_->intern(slope)});
    }
    case Opcode::ThreadId: {
      const uint32_t below = op.immediate == 0 ? 1 : op.immediate == 1 ? shape.block.x : shape.block.x * shape.block.y;
      Datum* out = resultOf(op);
      for (const Lane lane : lanes) out[lane] = {lane / below % shape.block[op.immediate]};
      return;
    }
    default: return setUniform(result, {.object = static_cast<uint8_t>(stage_.objects.size() - 1)});
  }
}

void Executor::compute(const ir::Op& op, const Lanes& lanes) {
  const Register& a = operand(op, 0);
  const Register& b = operand(op, 1);
  const Register& c = operand(op, 2);
  const ir::Type type = kernel_.typeOf(op.operands.back());
  const ir::Type result = kernel_.typeOf(op.result());
  const auto at = [&](Lane lane) -> Datum {
    switch (op.opcode) {
      case Opcode::IsShared:
      case Opcode::IsLocal:
        if (!a[lane].isKnown()) return Datum::of(kUndefined);
        return {stage_.objects[a[lane].object].kind ==
                (op.opcode == Opcode::IsShared ? Object::Kind::Shared : Object::Kind::Local)};
      case Opcode::SharedOffset:
      case Opcode::SharedPointer:
        return stage_.objects[a[lane].object].kind == Object::Kind::Shared ? a[lane] : Datum::of(kUndefined);
      default: return arithmetic_->apply(op.opcode, type, result, a[lane], b[lane], c[lane]);
    }
  };
  if ((a.mask | b.mask | c.mask) == 0) return setUniform(op.result(), at(0));
  Datum* out = resultOf(op);
  for (const Lane lane : lanes) out[lane] = at(lane);
}

void Executor::access(const ir::Op& op, const Lanes& lanes) {
  const Register& address = operand(op, 0);
  const Register& value = operand(op, 1);
  const Memory::Access access{kernel_.typeOf(op.opcode == Opcode::Store ? op.operands[1] : op.result()),
                              op.access.alignment};
  for (const Lane lane : lanes) {
    if (isLeftBehind_[lane]) throw GiveUp("this thread has missed a barrier or a warp op that others did not");
  }
  if (op.opcode == Opcode::Load) {
    Datum* out = resultOf(op);
    for (const Lane lane : lanes) out[lane] = memory_->load(access, lane, address[lane]);
  } else if (op.opcode == Opcode::Store) {
    for (const Lane lane : lanes) memory_->store(access, lane, address[lane], value[lane], paths_[lane]);
  } else {
    const Opcode update = updateOf(op.opcode);
    for (const Lane lane : lanes) {
      // An update that the data skips is one by the identity.
      const Datum amount = paths_[lane] == kAlways
                               ? value[lane]
                               : arithmetic_->select(access.type, Datum::of(paths_[lane]), value[lane],
                                                     {identityOf(update, access.type)});
      memory_->update(access, lane, address[lane], update, amount);
    }
    // What an atomic returns depends on the schedule.
    setUniform(op.result(), Datum::of(kUndefined));
  }
}

void Executor::requireTogether(const Lanes& lanes) const {
  for (const Lane lane : lanes) {
    if (paths_[lane] != kAlways) throw GiveUp("whether a thread gets here depends on the data");
    if (isLeftBehind_[lane]) throw GiveUp("threads do not reach a barrier or a warp op together");
  }
}

void Executor::barrier(const Lanes& lanes) {
  requireTogether(lanes);
  isLeftBehind_.assign(threads_, true);
  for (const Lane lane : lanes) isLeftBehind_[lane] = false;
  memory_->ordering.barrier();
}

void Executor::exchange(const ir::Op& op, const Lanes& lanes) {
  requireTogether(lanes);
  const auto warpOf = [](Lane lane) { return lane / kWarpSize * kWarpSize; };
  std::vector<uint32_t> present(threads_);  // By a warp's first thread.
  for (const Lane lane : lanes) present[warpOf(lane)] |= Ordering::bitOf(lane);
  const auto known = [&](size_t position, Lane lane) {
    return static_cast<uint32_t>(arithmetic_->bitsOf(operand(op, position)[lane], "a warp op's choice of lanes"));
  };
  Datum* out = op.results.empty() ? nullptr : resultOf(op);
  if (op.opcode == Opcode::SyncWarp) memory_->ordering.beginWarpSync();

  for (const Lane lane : lanes) {
    const uint32_t first = warpOf(lane);
    const uint32_t mask = op.opcode == Opcode::ActiveMask ? present[first] : known(0, lane);
    const uint32_t members = mask & present[first];
    if ((mask & Ordering::bitOf(lane)) == 0) throw GiveUp("a thread is not in its own mask");
    for (uint32_t absent = mask & ~members; absent != 0; absent &= absent - 1) {
      const uint32_t other = first + std::countr_zero(absent);
      if (other < threads_) isLeftBehind_[other] = true;
    }
    for (uint32_t rest = operand(op, 0).mask != 0 ? members : 0; rest != 0; rest &= rest - 1) {
      if (known(0, first + std::countr_zero(rest)) != mask)
        throw GiveUp("the threads of a warp op have different masks");
    }

    if (op.opcode == Opcode::SyncWarp) {
      memory_->ordering.syncWarp(lane, members);
    } else if (op.opcode == Opcode::ActiveMask) {
      out[lane] = {members};
    } else if (op.opcode == Opcode::Ballot) {
      out[lane] = {};
      for (uint32_t rest = members; rest != 0; rest &= rest - 1) {
        out[lane].bits |= uint64_t{known(1, first + std::countr_zero(rest))} << std::countr_zero(rest);
      }
    } else {
      const uint32_t source = shuffleSource(op.opcode, lane % kWarpSize, known(2, lane), known(3, lane));
      out[lane] = (members >> source & 1) != 0 ? operand(op, 1)[first + source] : Datum::of(kUndefined);
    }
  }
}

}  // namespace rewarp::intent
