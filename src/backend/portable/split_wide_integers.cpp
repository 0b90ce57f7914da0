#include "backend/portable/split_wide_integers.h"

#include <unordered_map>
#include <utility>

#include "backend/portable/reduce_wide_ops.h"
#include "backend/simt/patterns.h"
#include "ir/rewrite.h"

namespace rewarp::portable {

using namespace ir;
using enum Opcode;

namespace {

struct Halves {
  Value low, high;
};

/// Adds ops for the halves beside the wide ones, which die unless something that cannot be split uses them.
class Splitter {
 public:
  explicit Splitter(Kernel& kernel) : kernel_(kernel) {}

  void run() {
    visit(kernel_.body);
    replaceUses(kernel_, kernel_.body, replacements_);
  }

 private:
  bool isWide(Value value) const { return kernel_.typeOf(value) == Type::I64 || kernel_.typeOf(value) == Type::Ptr; }

  Halves halvesOf(Builder& b, Value value) const {
    if (const auto found = halves_.find(value); found != halves_.end()) return found->second;
    const Value bits = simt::toBits(b, value);
    return {simt::lowHalf(b, bits), simt::highHalf(b, bits)};
  }

  void passHalves(Builder& b, Op& op) const {
    for (const Value operand : std::vector(op.operands)) {
      if (!isWide(operand)) continue;
      const auto [low, high] = halvesOf(b, operand);
      op.operands.insert(op.operands.end(), {low, high});
    }
  }

  void visit(Region& region) {
    for (const OpId id : std::exchange(region.ops, {})) {
      Op& op = kernel_[id];
      Builder b(kernel_, region.ops, op.location);
      if (op.target || op.opcode == Loop) passHalves(b, op);
      b.append(id);
      if (op.has(Construct)) {
        for (const Value result : std::vector(op.results)) {
          if (isWide(result)) halves_[result] = {kernel_.addResult(id, Type::I32), kernel_.addResult(id, Type::I32)};
        }
        for (const Value parameter : std::vector(op.regions[0].parameters)) {
          if (isWide(parameter))
            halves_[parameter] = {kernel_.addLoopParameter(id, Type::I32), kernel_.addLoopParameter(id, Type::I32)};
        }
        for (Region& nested : op.regions) visit(nested);
      } else if (op.has(Pure) && isWide(op.result())) {
        if (const Halves halves = split(b, op); halves.low) halves_[op.result()] = halves;
      } else if (op.has(Pure) && !op.operands.empty() && isWide(op.operands[0])) {
        if (const Value value = consume(b, op)) replacements_[op.result()] = value;
      }
    }
  }

  Value consume(Builder& b, const Op& op) const {
    const Halves x = halvesOf(b, op.operands.front());
    const Halves y = halvesOf(b, op.operands.back());
    switch (op.opcode) {
      case Trunc: return simt::fromBits(b, x.low, kernel_.typeOf(op.result()));
      case Eq:
      case Ne:
        return b.emit(op.opcode == Eq ? And : Or,
                      {b.emit(op.opcode, {x.low, y.low}), b.emit(op.opcode, {x.high, y.high})});
      case SLt:
      case SLe:
      case ULt:
      case ULe: {
        const Value byLow = b.emit(op.opcode == SLt || op.opcode == ULt ? ULt : ULe, {x.low, y.low});
        return b.emit(Select, {b.emit(Eq, {x.high, y.high}), byLow, b.emit(op.opcode, {x.high, y.high})});
      }
      default: return {};
    }
  }

  Halves split(Builder& b, const Op& op) const {
    const auto word = [&](uint64_t bits) { return b.constant(Type::I32, bits); };
    if (op.opcode == Constant) return {word(op.immediate), word(op.immediate >> 32)};
    if (op.opcode == Undef) return {word(0), word(0)};
    if (op.opcode == ZExt || op.opcode == SExt) {
      const Value narrow = op.operands[0];
      const Value low = kernel_.typeOf(narrow) == Type::I32 ? narrow : b.emit(op.opcode, Type::I32, {narrow});
      return {low, op.opcode == ZExt ? word(0) : b.withConstant(AShr, low, 31)};
    }
    if (op.operands.empty() || !isWide(op.operands.back())) return {};

    const Halves x = halvesOf(b, op.operands[op.opcode == Select ? 1 : 0]);
    const Halves y = halvesOf(b, op.operands.back());
    const auto each = [&](Opcode opcode) {
      return Halves{b.emit(opcode, {x.low, y.low}), b.emit(opcode, {x.high, y.high})};
    };
    const auto carry = [&](Value less, Value more) { return b.emit(ZExt, Type::I32, {b.emit(ULt, {less, more})}); };
    switch (op.opcode) {
      case Bitcast: return x;
      case Select:
        return {b.emit(Select, {op.operands[0], x.low, y.low}), b.emit(Select, {op.operands[0], x.high, y.high})};
      case And:
      case Or:
      case Xor: return each(op.opcode);
      case PtrAdd:
      case Add: {
        const Halves sum = each(Add);
        return {sum.low, b.emit(Add, {sum.high, carry(sum.low, x.low)})};
      }
      case Sub: {
        const Halves difference = each(Sub);
        return {difference.low, b.emit(Sub, {difference.high, carry(x.low, y.low)})};
      }
      case Mul: {
        const Value across = b.emit(Add, {b.emit(Mul, {x.low, y.high}), b.emit(Mul, {x.high, y.low})});
        return {b.emit(Mul, {x.low, y.low}), b.emit(Add, {b.emit(UMulHigh, {x.low, y.low}), across})};
      }
      case Shl:
      case LShr:
      case AShr: return shift(b, op.opcode, x, b.emit(Select, {b.withConstant(Eq, y.high, 0), y.low, word(64)}));
      default: return {};
    }
  }

  /// A shift of a half by 32 or more, or by a negative amount, gives 0 or the sign.
  static Halves shift(Builder& b, Opcode opcode, Halves x, Value amount) {
    const Value back = b.emit(Sub, {b.constant(Type::I32, 32), amount});
    const Value beyond = b.withConstant(Sub, amount, 32);
    const Value isShort = b.withConstant(ULt, amount, 32);
    if (opcode == Shl) {
      const Value joined = b.emit(Or, {b.emit(Shl, {x.high, amount}), b.emit(LShr, {x.low, back})});
      return {b.emit(Shl, {x.low, amount}), b.emit(Select, {isShort, joined, b.emit(Shl, {x.low, beyond})})};
    }
    const Value joined = b.emit(Or, {b.emit(LShr, {x.low, amount}), b.emit(Shl, {x.high, back})});
    return {b.emit(Select, {isShort, joined, b.emit(opcode, {x.high, beyond})}), b.emit(opcode, {x.high, amount})};
  }

  Kernel& kernel_;
  std::unordered_map<Value, Halves> halves_;
  ValueMap replacements_;
};

}  // namespace

void splitWideIntegers(Kernel& kernel) {
  reduceWideOps(kernel);
  Splitter(kernel).run();
}

}  // namespace rewarp::portable
