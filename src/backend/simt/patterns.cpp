#include "backend/simt/patterns.h"

namespace rewarp::simt {

using namespace ir;
using enum Opcode;

Value toBits(Builder& b, Value value, Type integer) {
  const Type type = b.kernel().typeOf(value);
  if (!isInteger(type)) value = b.emit(Bitcast, integerLike(type), {value});
  return bitWidth(type) == bitWidth(integer) ? value : b.emit(ZExt, integer, {value});
}

Value fromBits(Builder& b, Value bits, Type type) {
  if (b.kernel().typeOf(bits) != integerLike(type)) bits = b.emit(Trunc, integerLike(type), {bits});
  return isInteger(type) ? bits : b.emit(Bitcast, type, {bits});
}

Value lowHalf(Builder& b, Value value) { return b.emit(Trunc, Type::I32, {toBits(b, value)}); }

Value highHalf(Builder& b, Value value) { return lowHalf(b, b.withConstant(LShr, toBits(b, value), 32)); }

void when(Builder& b, Value condition, const std::function<void(Builder&)>& fill) {
  choose(
      b, condition,
      [&](Builder& then) {
        fill(then);
        return Value{};
      },
      [](Builder&) { return Value{}; });
}

Value choose(Builder& b, Value condition, const Arm& then, const Arm& otherwise) {
  const OpId branch = b.ifElse(condition);
  Value value;
  for (size_t arm = 0; arm < 2; ++arm) {
    Builder inside = b.inside(branch, arm);
    value = (arm == 0 ? then : otherwise)(inside);
    inside.breakFrom(branch, value ? std::vector{value} : std::vector<Value>{});
  }
  return value ? b.kernel().addResult(branch, b.kernel().typeOf(value)) : Value{};
}

Value updateAtomically(Builder& b, Value address, Type type, Access access,
                       const std::function<Value(Builder&, Value)>& update) {
  const Type integer = integerLike(type);
  const Access peek{.alignment = sizeOf(type), .order = Order::Relaxed, .scope = access.scope};
  const OpId loop = b.loop({b.load(integer, address, peek)}, {{type}});
  Builder body = b.inside(loop);
  const Value expected = b.kernel()[loop].regions[0].parameters[0];
  const Value old = fromBits(body, expected, type);
  const Value found = body.access(AtomicCas, {address, expected, toBits(body, update(body, old), integer)}, access);
  const OpId done = body.ifElse(body.emit(Eq, {found, expected}));
  body.inside(done, 0).breakFrom(loop, {old});
  body.inside(done, 1).breakFrom(done);
  body.continueWith(loop, {found});
  return b.kernel()[loop].result();
}

Value sumToOdd(Builder& b, Value x, Value y) {
  const Type type = b.kernel().typeOf(x);
  const Type integer = integerLike(type);
  const Value sum = b.emit(FAdd, {x, y});
  // Knuth's two-sum. The error is NaN where the sum is not finite, and then counts as none.
  const Value partOfY = b.emit(FSub, {sum, x});
  const Value restOfX = b.emit(FSub, {x, b.emit(FSub, {sum, partOfY})});
  const Value error = b.emit(FAdd, {restOfX, b.emit(FSub, {y, partOfY})});
  const Value isInexact = b.emit(FLt, {b.real(type, 0), b.emit(FAbs, {error})});

  const Value bits = toBits(b, sum, integer);
  const Value overshot = b.withConstant(LShr, b.emit(Xor, {bits, toBits(b, error, integer)}), bitWidth(type) - 1);
  const Value odd = b.withConstant(Or, b.emit(Sub, {bits, overshot}), 1);
  return b.emit(Select, {isInexact, fromBits(b, odd, type), sum});
}

}  // namespace rewarp::simt
