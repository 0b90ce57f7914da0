#include "ir/warp.h"
#include "writer.h"

namespace rewarp::testing {

using namespace ir;
using enum Opcode;

namespace {

constexpr Access kAtomic{.alignment = 4, .order = Order::Relaxed};
constexpr Access kFence{.order = Order::Sequential};

}  // namespace

void Writer::waitForOthers() {
  if (style_ == Style::Waits && loopDepth_ == 0 && !oneIn(4)) {
    if (together() && !exitsApart_ && oneIn(2)) return passAlong();
    return when(op(Eq, op(And, thread_, oneOf({5, 13, 30})), 0), [&] { addUnderLock(); });
  }
  if (!together()) return anyOp();
  if (style_ == Style::Meets) return meetFromAfar();
  if (style_ != Style::HidesUniformity) return meetAcrossArms();
  const OpId id = out_.ifElse(secretlyUniform(Type::I1));
  for (const size_t arm : {0, 1}) inside({id, true}, arm, [&] { oneIn(4) ? statements() : blockWide(); });
}

/// Runs `then` once `ready` has given true.
void Writer::spinUntil(const std::function<Value()>& ready, const Body& then) {
  const uint32_t shape = below(3);
  const OpId id = out_.loop({});
  inside({id, false}, 0, [&] {
    if (shape == 0) return when(out_.logicalNot(ready()), [&] { out_.continueWith(id); });
    when(ready(), [&] {
      if (shape == 1) then();
      out_.breakFrom(id);
    });
    out_.continueWith(id);
  });
  if (shape != 1) then();
}

void Writer::addUnderLock() {
  const Value which = op(And, pick(Type::I32), below(2));
  const Value lock = element(outputArea(8), which, Type::I32);
  const Value totals = outputArea(8);
  const Value term = pick(Type::I32);
  const auto acquire = [&] {
    return op(Eq,
              oneIn(2) ? out_.access(AtomicCas, {lock, i32(0), i32(1)}, kAtomic)
                       : out_.access(AtomicExchange, {lock, i32(1)}, kAtomic),
              0);
  };
  spinUntil(acquire, [&] {
    out_.access(Fence, {}, kFence);
    store(totals, which, op(Add, load(totals, which, Type::I32), term));
    out_.access(Fence, {}, kFence);
    out_.access(AtomicExchange, {lock, i32(0)}, kAtomic);
  });
}

/// Each thread waits for the flag of a later one in its block, which runs after it if nothing is suspended.
void Writer::passAlong() {
  const Value flags = outputArea(4 * uint64_t{threadCount_});
  const Value sums = outputArea(4 * uint64_t{threadCount_});
  const uint32_t distance = 1 + blockSize_ / oneOf({2, 3, 8});
  const Value sender = op(Add, global_, distance);
  const auto isSet = [&] {
    const Value flag = element(flags, sender, Type::I32);
    const Access read =
        oneOf<Access>({{.alignment = 4, .isVolatile = true}, {.alignment = 4, .order = Order::Acquire}});
    return op(Ne, oneIn(3) ? out_.access(AtomicOr, {flag, i32(0)}, kAtomic) : out_.load(Type::I32, flag, read), 0);
  };
  store(sums, global_, pick(Type::I32));
  when(op(ULt, op(Add, thread_, distance), blockSize_), [&] {
    spinUntil(isSet, [&] {
      out_.access(Fence, {}, kFence);
      store(sums, global_, out_.emit(Add, {load(sums, global_, Type::I32), load(sums, sender, Type::I32)}));
    });
  });
  out_.access(Fence, {}, kFence);
  out_.access(AtomicExchange, {element(flags, global_, Type::I32), i32(1)}, kAtomic);
}

/// Every lane runs one of two warp ops of a kind, and they make one exchange.
void Writer::meetAcrossArms() {
  const bool shuffles = !exitsApart_ && blockSize_ % kWarpSize == 0 && !oneIn(3);
  const Opcode opcode = shuffles ? oneOf({ShuffleIndex, ShuffleUp, ShuffleXor}) : oneOf({Ballot, MatchAny});
  const Type type = opcode == Ballot ? Type::I1 : typeIn(shuffles ? TypeClass::Storable : TypeClass::Word);
  const auto meet = [&] {
    std::vector<Value> operands{i32(UINT32_MAX), pick(type)};
    if (shuffles) operands.insert(operands.end(), {i32(below(kWarpSize)), i32(kWarpSize)});
    observe(out_.emit(opcode, operands));
  };
  const Value chosen = condition();
  if (oneIn(2)) {
    when(chosen, meet);
    return when(out_.logicalNot(chosen), meet);
  }
  const OpId id = out_.ifElse(chosen);
  for (const size_t arm : {0, 1}) inside({id, false}, arm, meet);
}

}  // namespace rewarp::testing
