#include <bit>
#include <numeric>
#include <utility>

#include "ir/warp.h"
#include "writer.h"

namespace rewarp::testing {

using namespace ir;
using enum Opcode;

Value Writer::element(Value base, Value index, Type type) {
  return op(PtrAdd, base, op(Mul, convert(index, Type::I64), sizeOf(type)));
}

Value Writer::load(Value base, Value index, Type type) {
  return out_.load(type, element(base, index, type), {.alignment = sizeOf(type)});
}

void Writer::store(Value base, Value index, Value value) {
  const Type type = kernel_.typeOf(value);
  out_.access(Store, {element(base, index, type), withoutNaN(value)}, {.alignment = sizeOf(type)});
}

/// A part of the output that no other statement touches.
Value Writer::outputArea(uint64_t bytes) {
  const Value area = op(PtrAdd, output_, out_.constant(Type::I64, result_.outputWords * 8));
  result_.outputWords += bytes / 8 + 1;
  return area;
}

void Writer::prologue() {
  const auto linear = [&](Opcode position, Opcode extent) {
    Value index = i32(0);
    for (uint64_t axis = 3; axis-- > 0;) {
      const Value scaled = op(Mul, index, out_.leaf(extent, axis));
      index = op(Add, scaled, remember(out_.leaf(position, axis), position == BlockId));
    }
    return remember(index, position == BlockId);
  };
  const Value blockStart = op(Mul, linear(BlockId, GridDim), blockSize_);
  thread_ = linear(ThreadId, BlockDim);
  global_ = remember(op(Add, blockStart, thread_));

  const auto variable = [&](const char* name, Variable::Space space, uint64_t size) {
    if (space == Variable::Space::DynamicShared) result_.dynamicSharedBytes = std::exchange(size, 0);
    return out_.leaf(Address, kernel_.addVariable({.name = name, .space = space, .size = size, .alignment = 8}));
  };
  for (Value& local : locals_) {
    local = variable("array", Variable::Space::Local, kLocalBytes);
    countedLoop(i32(0), i32(kLocalBytes / 4), Add, i32(1), [&](Value i) { store(local, i, op(Add, i, global_)); });
  }
  if (style_ == Style::Flat || oneIn(4)) return;
  table_ = variable("table", Variable::Space::Shared, 4 * blockSize_);
  exchange_ = variable("exchange", oneOf({Variable::Space::Shared, Variable::Space::DynamicShared}), 4 * blockSize_);
  for (const Value shared : {table_, exchange_}) store(shared, thread_, pick(Type::I32));
  out_.emit(Barrier);
}

/// Writes a value where only this thread does.
void Writer::observe(Value value) {
  if (kernel_.typeOf(value) == Type::I1) value = convert(value, Type::I8);
  const Type type = kernel_.typeOf(value);
  const uint32_t stride = oneIn(4) ? 2 + below(3) : 1;
  const Value area = outputArea(uint64_t{threadCount_} * stride * sizeOf(type));
  const Value owner = oneIn(8)   ? op(Sub, i32(threadCount_ - 1), global_)
                      : oneIn(8) ? op(URem, op(Mul, global_, 11), threadCount_)
                                 : global_;
  const Value index = op(Mul, owner, stride);
  if (loopDepth_ != 0 && isInteger(type) && !oneIn(3)) value = op(Add, op(Mul, load(area, index, type), 31), value);
  store(area, index, value);
  for (uint32_t field = 1; field < stride && !oneIn(4); ++field) store(area, op(Add, index, field), pick(type));
}

void Writer::readInput() {
  const Type type = typeIn(TypeClass::Storable);
  const auto read = [&](Value index, bool uniform = false) { observe(remember(load(input_, index, type), uniform)); };
  const uint32_t k = 1 + below(40);
  const uint32_t length = kInputWords * 8 / sizeOf(type);
  switch (below(16)) {
    case 0: return read(op(Add, global_, k));
    case 1: {
      const Value first = op(Mul, global_, 2 + k % 3);
      for (uint32_t field = 0; field < 2 + k % 3; ++field) read(op(Add, first, field));
      return;
    }
    case 2: return read(op(And, pick(Type::I32, true), kInputWords - 1), true);
    case 3: return read(op(And, pick(typeIn(TypeClass::Word)), kInputWords - 1));
    case 4: return when(op(SLe, i32(k), global_), [&] { read(op(Sub, global_, k)); });
    case 5: return read(op(oneOf({SDiv, UDiv, SRem, URem}), global_, k));
    case 6: {
      const Value row = op(Mul, out_.leaf(ThreadId, 1), k);
      return read(oneIn(2) ? row : op(Add, row, out_.leaf(ThreadId, 0)));
    }
    case 7: return read(op(Sub, i32(length - 1), global_));
    case 8: return read(op(SMin, op(Add, global_, length - threadCount_ + k), length - 1));
    case 9: return read(op(Mul, thread_, 9 + k % 7));
    case 10: return when(op(SLt, global_, count_), [&] { read(op(Add, global_, length - result_.count)); });
    case 11: {
      // In a loop, it might pass for a poll.
      const Access access{.alignment = sizeOf(type), .isVolatile = loopDepth_ == 0};
      return observe(out_.load(type, element(input_, global_, type), access));
    }
    case 12: return takeIndexApart();
    case 13: return read(op(Xor, thread_, oneOf({1, 2, 7, 8, 24})));
    case 14: return read(op(Mul, global_, op(And, pick(Type::I32, true), 7)));
    default: {
      const Value base = out_.emit(Select, {condition(), input_, table_ ? table_ : element(input_, i32(k), Type::I32)});
      return observe(remember(load(base, op(URem, pick(Type::I32), blockSize_), Type::I32)));
    }
  }
}

void Writer::useLocalArray() {
  const size_t which = below(2);
  const auto index = [&](Type type) {
    const uint32_t length = kLocalBytes / sizeOf(type);
    return which == 1 && !oneIn(4) ? op(And, pick(Type::I32), length - 1) : i32(below(length));
  };
  const Value value = pick(typeIn(TypeClass::Storable));
  store(locals_[which], index(kernel_.typeOf(value)), value);
  const Type type = typeIn(TypeClass::Storable);
  observe(remember(load(locals_[which], index(type), type)));
}

void Writer::globalAtomic() {
  const Opcode opcode = oneOf({AtomicAdd, AtomicAnd, AtomicOr, AtomicXor, AtomicSMin, AtomicSMax, AtomicUMin,
                               AtomicUMax, AtomicInc, AtomicDec, AtomicFAdd});
  const Type type = typeIn(opcode == AtomicFAdd ? TypeClass::Wide : TypeClass::Word);
  const bool spreads = opcode == AtomicFAdd && type == Type::F32;
  const Value area = outputArea(uint64_t{8 + (spreads ? blockSize_ : 0)} * sizeOf(type));
  const Value index = op(And, pick(Type::I32, oneIn(2)), 7);
  const Value address = element(area, spreads ? op(Add, index, thread_) : index, type);
  // Sums of small whole numbers are exact, and counters that wrap at one limit commute.
  const Value operand = opcode == AtomicFAdd                         ? convert(op(And, pick(Type::I32), 7), type)
                        : opcode == AtomicInc || opcode == AtomicDec ? out_.constant(type, below(100))
                                                                     : pick(type);
  out_.access(opcode, {address, operand}, {.alignment = sizeOf(type), .order = Order::Relaxed});
}

void Writer::blockWide() {
  if (!exchange_ || oneIn(4)) return observe(remember(out_.emit(BarrierCount, {condition()}), true));
  const auto word = [&](Value index) { return load(exchange_, index, Type::I32); };
  const auto anyIndex = [&] { return op(URem, pick(Type::I32), blockSize_); };
  store(exchange_, thread_, pick(Type::I32));
  out_.emit(Barrier);
  const uint32_t kind = below(loopDepth_ == 0 ? 4 : 2);
  if (kind == 1) {
    when(condition(), [&] {
      out_.access(oneOf({AtomicAdd, AtomicXor, AtomicSMax}),
                  {element(exchange_, anyIndex(), Type::I32), pick(Type::I32)},
                  {.alignment = 4, .order = Order::Relaxed});
    });
    out_.emit(Barrier);
  } else if (kind == 2) {
    countedLoop(i32(std::bit_floor(blockSize_) / 2), i32(0), AShr, i32(1), [&](Value k) {
      when(op(SLt, thread_, k),
           [&] { store(exchange_, thread_, out_.emit(Add, {word(thread_), word(op(Add, thread_, k))})); });
      out_.emit(Barrier);
    });
  } else if (kind == 3) {
    countedLoop(i32(1), i32(blockSize_), Shl, i32(1), [&](Value k) {
      const OpId id = out_.ifElse(op(SLe, k, thread_), {{Type::I32}});
      inside({id, false}, 0, [&] { out_.breakFrom(id, {word(op(Sub, thread_, k))}); });
      inside({id, false}, 1, [&] { out_.breakFrom(id, {i32(0)}); });
      out_.emit(Barrier);
      store(exchange_, thread_, op(Add, word(thread_), kernel_[id].result()));
      out_.emit(Barrier);
    });
  }
  const bool uniform = oneIn(3);
  observe(remember(word(uniform ? i32(0) : anyIndex()), uniform));
  out_.emit(Barrier);
}

void Writer::warpWide() {
  if (!together()) return lanesDrift() || votesInLoops_ ? anyOp() : warpOp(out_.emit(ActiveMask), false);
  const Value all = i32(UINT32_MAX);
  const uint32_t kind = below(5);
  if (kind == 0) {
    const Value chosen = condition();
    const Value mask = op(Ballot, all, chosen);
    when(chosen, [&] { warpOp(mask, false); });
  } else if (kind == 1 && votesInLoops_) {
    const Value trips = op(And, pick(Type::I32), 3);
    const OpId id = out_.loop({i32(0), all});
    const std::vector<Value>& parameters = kernel_[id].regions[0].parameters;
    inside({id, false}, 0, [&] {
      const Value stays = op(ULt, parameters[0], trips);
      const Value mask = op(Ballot, parameters[1], stays);
      when(out_.logicalNot(stays), [&] { out_.breakFrom(id); });
      warpOp(mask, false);
      out_.continueWith(id, {op(Add, parameters[0], 1), mask});
    });
  } else {
    warpOp(all, !exitsApart_);
  }
}

/// `wholeWarps` says that every lane that exists is here.
void Writer::warpOp(Value mask, bool wholeWarps) {
  const uint32_t kind = below(8);
  if (kind == 0) return observe(remember(op(Ballot, mask, condition())));
  if (kind == 1) return observe(remember(op(MatchAny, mask, op(And, pick(typeIn(TypeClass::Word)), 3))));
  if (kind == 2) out_.emit(SyncWarp, {mask});
  const Value value = pick(typeIn(TypeClass::Storable));
  if (wholeWarps) {
    const uint32_t width = std::gcd(blockSize_, oneOf<uint32_t>({2, 8, 16, kWarpSize, kWarpSize}));
    const Opcode opcode = oneOf({ShuffleIndex, ShuffleUp, ShuffleDown, ShuffleXor});
    const Value operand = oneIn(3) ? op(And, pick(Type::I32), width - 1) : i32(below(width));
    return observe(remember(out_.emit(opcode, {mask, value, operand, i32(width)})));
  }
  const Value wanted = op(And, pick(Type::I32), kWarpSize - 1);
  const Value present = convert(op(LShr, op(Ballot, mask, out_.constant(Type::I1, 1)), wanted), Type::I1);
  const Value lane = out_.emit(Select, {present, wanted, op(And, thread_, kWarpSize - 1)});
  observe(remember(out_.emit(ShuffleIndex, {mask, value, lane, i32(kWarpSize)})));
}

}  // namespace rewarp::testing
