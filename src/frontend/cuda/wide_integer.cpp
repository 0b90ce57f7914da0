#include "frontend/cuda/wide_integer.h"

namespace rewarp::frontend {

using ir::Opcode;
using ir::Value;

Parts WideInteger::fit(Parts limbs) const {
  while (limbs.size() < limbCount(width_)) limbs.push_back(zero());
  limbs.resize(limbCount(width_));
  if (width_ % 64 != 0)
    limbs.back() = builder_.withConstant(Opcode::And, limbs.back(), (uint64_t{1} << width_ % 64) - 1);
  return limbs;
}

Parts WideInteger::withSignInTopLimb(Parts limbs, unsigned width) const {
  if (const unsigned unused = -width % 64) {
    limbs.back() =
        builder_.withConstant(Opcode::AShr, builder_.withConstant(Opcode::Shl, limbs.back(), unused), unused);
  }
  return limbs;
}

Parts WideInteger::signExtend(Parts limbs, unsigned fromWidth) const {
  limbs = withSignInTopLimb(std::move(limbs), fromWidth);
  limbs.resize(limbCount(width_), builder_.withConstant(Opcode::AShr, limbs.back(), 63));
  return fit(std::move(limbs));
}

Value WideInteger::funnel(Value high, Value low, uint64_t rightward) const {
  if (rightward == 0) return low;
  if (rightward == 64) return high;
  return builder_.emit(Opcode::Or, {builder_.withConstant(Opcode::Shl, high, 64 - rightward),
                                    builder_.withConstant(Opcode::LShr, low, rightward)});
}

Parts WideInteger::shiftLeft(const Parts& limbs, uint64_t amount) const {
  const auto below = [&](size_t i, uint64_t by) { return i >= by ? limbs[i - by] : zero(); };
  Parts shifted;
  for (size_t i = 0; i < limbs.size(); ++i) {
    const Value high = below(i, amount / 64);
    shifted.push_back(funnel(high, below(i, amount / 64 + 1), 64 - amount % 64));
  }
  return fit(std::move(shifted));
}

Parts WideInteger::shiftRight(Parts limbs, uint64_t amount, bool isSigned) const {
  if (isSigned) limbs = withSignInTopLimb(std::move(limbs), width_);
  const Value fill = isSigned ? builder_.withConstant(Opcode::AShr, limbs.back(), 63) : zero();
  const auto at = [&](uint64_t i) { return i < limbs.size() ? limbs[i] : fill; };
  Parts shifted;
  for (size_t i = 0; i < limbs.size(); ++i) {
    shifted.push_back(funnel(at(i + amount / 64 + 1), at(i + amount / 64), amount % 64));
  }
  return fit(std::move(shifted));
}

Parts WideInteger::shift(Opcode opcode, Parts limbs, Value amount) const {
  const auto by = [&](uint64_t distance) {
    return opcode == Opcode::Shl ? shiftLeft(limbs, distance) : shiftRight(limbs, distance, opcode == Opcode::AShr);
  };
  if (const std::optional<uint64_t> distance = builder_.kernel().constant(amount)) return by(*distance);
  for (uint64_t distance = 1; distance < width_; distance *= 2) {
    const Value isSet = builder_.withConstant(Opcode::Ne, builder_.withConstant(Opcode::And, amount, distance), 0);
    const Parts shifted = by(distance);
    for (size_t i = 0; i < limbs.size(); ++i) limbs[i] = builder_.emit(Opcode::Select, {isSet, shifted[i], limbs[i]});
  }
  return limbs;
}

/// A difference is the sum with the complement, and one.
Parts WideInteger::add(const Parts& left, const Parts& right, bool subtracts) const {
  Parts sum;
  Value carry = builder_.constant(ir::Type::I64, subtracts);
  for (size_t i = 0; i < left.size(); ++i) {
    const Value addend = subtracts ? builder_.withConstant(Opcode::Xor, right[i], ~uint64_t{0}) : right[i];
    const Value partial = builder_.emit(Opcode::Add, {left[i], addend});
    sum.push_back(builder_.emit(Opcode::Add, {partial, carry}));
    carry = bit(builder_.emit(Opcode::Or, {builder_.emit(Opcode::ULt, {partial, addend}),
                                           builder_.emit(Opcode::ULt, {sum.back(), partial})}));
  }
  return fit(std::move(sum));
}

Parts WideInteger::multiply(const Parts& left, const Parts& right) const {
  const Parts nothing(left.size(), zero());
  Parts product = nothing;
  for (size_t i = 0; i < left.size(); ++i) {
    for (size_t j = 0; i + j < left.size(); ++j) {
      Parts term = nothing;
      term[i + j] = builder_.emit(Opcode::Mul, {left[i], right[j]});
      if (i + j + 1 < left.size()) term[i + j + 1] = builder_.emit(Opcode::UMulHigh, {left[i], right[j]});
      product = add(product, term);
    }
  }
  return product;
}

Parts WideInteger::binary(Opcode opcode, const Parts& left, const Parts& right) const {
  switch (opcode) {
    case Opcode::Add:
    case Opcode::Sub: return add(left, right, opcode == Opcode::Sub);
    case Opcode::Mul: return multiply(left, right);
    case Opcode::Shl:
    case Opcode::LShr:
    case Opcode::AShr: return shift(opcode, left, right.front());
    default: {
      Parts result;
      for (size_t i = 0; i < left.size(); ++i) result.push_back(builder_.emit(opcode, {left[i], right[i]}));
      return result;
    }
  }
}

Value WideInteger::compare(Opcode opcode, Parts left, Parts right) const {
  const bool isSigned = opcode == Opcode::SLt || opcode == Opcode::SLe;
  if (isSigned) {
    left = withSignInTopLimb(std::move(left), width_);
    right = withSignInTopLimb(std::move(right), width_);
  }
  // The highest limbs that differ decide.
  Value result =
      builder_.constant(ir::Type::I1, opcode == Opcode::Eq || opcode == Opcode::SLe || opcode == Opcode::ULe);
  for (size_t i = 0; i < left.size(); ++i) {
    const Value decision = builder_.emit(isSigned && i + 1 < left.size() ? Opcode::ULt : opcode, {left[i], right[i]});
    result = builder_.emit(Opcode::Select, {builder_.emit(Opcode::Eq, {left[i], right[i]}), result, decision});
  }
  return result;
}

Parts WideInteger::count(Opcode opcode, const Parts& limbs) const {
  Value total = zero();
  for (size_t i = 0; i < limbs.size(); ++i) {
    // A run of zeros goes on into the limbs already counted only if this one is all zeros.
    const Value limb = limbs[opcode == Opcode::TrailingZeros ? limbs.size() - 1 - i : i];
    if (opcode != Opcode::PopCount) {
      total = builder_.emit(Opcode::Select, {builder_.withConstant(Opcode::Eq, limb, 0), total, zero()});
    }
    total = builder_.emit(Opcode::Add, {total, builder_.emit(opcode, {limb})});
  }
  if (opcode == Opcode::LeadingZeros) total = builder_.withConstant(Opcode::Sub, total, -width_ % 64);
  return fit({builder_.withConstant(Opcode::UMin, total, width_)});
}

}  // namespace rewarp::frontend
