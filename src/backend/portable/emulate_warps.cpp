#include "backend/portable/emulate_warps.h"

#include <algorithm>
#include <optional>

#include "backend/simt/patterns.h"
#include "backend/simt/shuffle_source.h"
#include "ir/expand.h"
#include "ir/warp.h"
#include "support/rounding.h"

namespace rewarp::portable {

using namespace ir;
using enum Opcode;

namespace {

constexpr Access kWord{.alignment = 4};
constexpr Access kTally{.alignment = 4, .order = Order::Relaxed, .scope = Scope::Block};

class Emulator {
 public:
  Emulator(Kernel& kernel, uint32_t threads)
      : kernel_(kernel), threads_(threads), warps_(divideUp(threads, kWarpSize)), start_(kernel, prologue_) {}

  Value expand(Builder& b, const Op& op) {
    if (isShuffle(op.opcode)) return shuffle(b, op);
    switch (op.opcode) {
      case BarrierCount: return count(b, op.operands[0]);
      case ActiveMask: return ballot(b, b.constant(Type::I1, 1));
      case Ballot: return b.emit(And, {ballot(b, op.operands[1]), op.operands[0]});
      case MatchAny: return b.emit(And, {match(b, op.operands[1]), op.operands[0]});
      default: return {};
    }
  }

  void finish() {
    if (prologue_.empty()) return;
    start_.emit(Barrier);
    kernel_.body.ops.insert(kernel_.body.ops.begin(), prologue_.begin(), prologue_.end());
  }

 private:
  static Value thread(Builder& b) { return b.leaf(ThreadId, 0); }
  static Value lane(Builder& b) { return b.withConstant(And, thread(b), kWarpSize - 1); }
  static Value firstOfWarp(Builder& b) { return b.withConstant(And, thread(b), ~(kWarpSize - 1)); }

  uint32_t addWords(const char* name, uint32_t count) {
    return kernel_.addVariable({.name = name, .size = uint64_t{4} * count, .alignment = 4, .elementSize = 4});
  }

  static Value wordOf(Builder& b, uint32_t variable, Value index) {
    return b.emit(PtrAdd, {b.leaf(Address, variable), b.withConstant(Shl, b.emit(ZExt, Type::I64, {index}), 2)});
  }

  /// What all the threads change a word by, between two barriers. The word is never reset, which would take a third.
  static std::pair<Value, Value> tally(Builder& b, Opcode atomic, Value word, Value change) {
    const Value before = b.load(Type::I32, word, kWord);
    b.emit(Barrier);
    simt::when(b, b.withConstant(Ne, change, 0), [&](Builder& then) { then.access(atomic, {word, change}, kTally); });
    b.emit(Barrier);
    return {before, b.load(Type::I32, word, kWord)};
  }

  void clearAtStart(Value word) { start_.access(Store, {word, start_.constant(Type::I32, 0)}, kTally); }

  Value count(Builder& b, Value vote) {
    if (!count_) {
      count_ = addWords("count", 1);
      clearAtStart(start_.leaf(Address, *count_));
    }
    const auto [before, after] = tally(b, AtomicAdd, b.leaf(Address, *count_), b.emit(ZExt, Type::I32, {vote}));
    return b.emit(Sub, {after, before});
  }

  Value ballot(Builder& b, Value vote) {
    const auto own = [&](Builder& in) { return wordOf(in, *votes_, in.withConstant(LShr, thread(in), 5)); };
    if (!votes_) {
      votes_ = addWords("votes", warps_);
      clearAtStart(own(start_));
    }
    const auto [before, after] = tally(b, AtomicXor, own(b), b.emit(Shl, {b.emit(ZExt, Type::I32, {vote}), lane(b)}));
    return b.emit(Xor, {after, before});
  }

  /// Each thread offers the words of `value`, and then `take` may read those of any lane through its first argument.
  template <typename Take>
  Value exchange(Builder& b, Value value, const Take& take) {
    const bool isWide = bitWidth(kernel_.typeOf(value)) == 64;
    const Value bits = simt::toBits(b, value, isWide ? Type::I64 : Type::I32);
    offer(b, low_, isWide ? b.emit(Trunc, Type::I32, {bits}) : bits);
    if (isWide) offer(b, high_, simt::highHalf(b, bits));
    b.emit(Barrier);
    const auto read = [&](Value source) {
      const Value index = b.emit(Or, {firstOfWarp(b), source});
      const Value low = b.load(Type::I32, wordOf(b, *low_, index), kWord);
      if (!isWide) return low;
      const Value high = b.emit(ZExt, Type::I64, {b.load(Type::I32, wordOf(b, *high_, index), kWord)});
      return b.emit(Or, {b.emit(ZExt, Type::I64, {low}), b.withConstant(Shl, high, 32)});
    };
    const Value result = take(read, bits);
    b.emit(Barrier);
    return result;
  }

  /// The lanes that a partial warp lacks offer zero for ever.
  void offer(Builder& b, std::optional<uint32_t>& words, Value word) {
    if (!words) {
      words = addWords("lanes", warps_ * kWarpSize);
      for (uint32_t i = threads_; i < warps_ * kWarpSize; ++i)
        clearAtStart(wordOf(start_, *words, start_.constant(Type::I32, i)));
    }
    b.access(Store, {wordOf(b, *words, thread(b)), word}, kWord);
  }

  Value shuffle(Builder& b, const Op& op) {
    const Value source = simt::emitShuffleSource(b, op);
    const Value bits = exchange(b, op.operands[1], [&](const auto& read, Value) { return read(source); });
    return simt::fromBits(b, bits, kernel_.typeOf(op.result()));
  }

  Value match(Builder& b, Value value) {
    return exchange(b, value, [&](const auto& read, Value own) {
      Value lanes = b.constant(Type::I32, 0);
      for (uint32_t i = 0; i < std::min(threads_, kWarpSize); ++i) {
        Value difference = b.emit(Xor, {read(b.constant(Type::I32, i)), own});
        // PoCL 3 miscompiles a row of 64-bit comparisons.
        if (kernel_.typeOf(own) == Type::I64) {
          difference = b.emit(Trunc, Type::I32, {b.emit(Or, {difference, b.withConstant(LShr, difference, 32)})});
        }
        const Value isSame = b.emit(ZExt, Type::I32, {b.withConstant(Eq, difference, 0)});
        lanes = b.emit(Or, {lanes, b.withConstant(Shl, isSame, i)});
      }
      // In IR, a shift by 32 or more gives 0.
      const Value existing = b.emit(Sub, {b.constant(Type::I32, threads_), firstOfWarp(b)});
      return b.emit(And, {lanes, b.withConstant(Sub, b.emit(Shl, {b.constant(Type::I32, 1), existing}), 1)});
    });
  }

  Kernel& kernel_;
  const uint32_t threads_;
  const uint32_t warps_;
  std::vector<OpId> prologue_;
  Builder start_;
  std::optional<uint32_t> count_, votes_, low_, high_;
};

}  // namespace

void emulateWarps(Kernel& kernel, uint32_t threads) {
  walk(kernel, kernel.body, [&](OpId id) {
    if (kernel[id].opcode == SyncWarp) kernel[id] = {.opcode = Barrier, .location = kernel[id].location};
  });
  Emulator emulator(kernel, threads);
  expandOps(kernel, [&](Builder& b, const Op& op) { return emulator.expand(b, op); });
  emulator.finish();
}

}  // namespace rewarp::portable
