#include "intent/affine/arithmetic.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "support/diagnostic.h"

namespace rewarp::intent::affine {
namespace {

using enum ir::Opcode;
using Kind = Term::Kind;

constexpr uint32_t kMaxSteps = 100000;
constexpr size_t kMaxMonomials = 256;
/// Stands for the limit of a 64-bit integer, and leaves room for Sizes to be added.
constexpr int64_t kWideLimit = int64_t{1} << 62;
constexpr std::string_view kNotToWrap = "to keep an index from wrapping";
constexpr std::string_view kToEnd = "to end a loop";

Path never() { return {-1}; }

std::optional<Path> both(std::optional<Path> a, const std::optional<Path>& b) {
  if (a == never() || b == never()) return never();
  if (!a || !b) return std::nullopt;
  a->insert(a->end(), b->begin(), b->end());
  return a;
}

std::optional<Path> either(const std::optional<Path>& a, const std::optional<Path>& b) {
  if (a == Path{} || b == never()) return a;
  return b == Path{} || a == never() ? b : std::nullopt;
}

bool isComparison(const Term& term) { return term.kind == Kind::Map && term.opcode >= Eq && term.opcode <= ULe; }

}  // namespace

void Arithmetic::spend() {
  if (++steps_ > kMaxSteps) giveUp("the indices are too intricate");
}

Arithmetic::Address Arithmetic::address(TermId id, const Path& path) {
  const Term& term = terms_[id];
  if (term.kind == Kind::Parameter) return {static_cast<uint32_t>(term.immediate)};
  if (terms_.bitsOf(id) == 0) return {};
  if (term.is(Select)) return address(chosen(term, path), path);
  if (!term.is(PtrAdd))
    giveUp(std::string(term.kind == Kind::Opaque ? term.reason : "an address is not a parameter's"));
  const Address base = address(term.operands[0], path);
  return {base.tensor, base.offset + residue(term.operands[1], path)};
}

TermId Arithmetic::chosen(const Term& select, const Path& path) {
  const std::optional<bool> holds = decide(select.operands[0], path);
  if (!holds) giveUp("an index is one of two");
  return select.operands[*holds ? 1 : 2];
}

Size Arithmetic::residue(TermId id, const Path& path) {
  spend();
  const Term& term = terms_[id];
  if (term.kind == Kind::Opaque) giveUp(std::string(term.reason));
  if (term.kind == Kind::Load || term.kind == Kind::Fold || !isInteger(term.type))
    giveUp("an index depends on the data");
  if (term.kind == Kind::Constant) return signExtend(term.immediate, term.type);
  if (term.kind == Kind::Parameter) return Size::variable(term.immediate);
  return term.kind == Kind::Index ? term.size : residueOfMap(term, path);
}

Size Arithmetic::residueOfMap(const Term& term, const Path& path) {
  const TermId a = term.operands.front();
  const TermId b = term.operands.back();
  const bool isSigned = term.is(SDiv) || term.is(SRem) || term.is(SMin) || term.is(SMax);
  switch (term.opcode) {
    case Trunc: return residue(a, path);
    case SExt:
    case ZExt: return integer(a, term.is(SExt), path);
    case Select: return residue(chosen(term, path), path);
    case Add:
    case Sub:
    case Mul: {
      const Size left = residue(a, path);
      const Size right = residue(b, path);
      if (!term.is(Mul)) return term.is(Add) ? left + right : left - right;
      if (hasIndex(left) && hasIndex(right)) giveUp("an index is the product of two others");
      if (left.terms().size() * right.terms().size() > kMaxMonomials) giveUp("the indices are too intricate");
      return left * right;
    }
    case SDiv:
    case UDiv:
    case SRem:
    case URem: {
      const Size dividend = natural(a, isSigned, path);
      const Size divisor = integer(b, isSigned, path);
      const Size quotient = indices_.quotient(dividend, divisor);
      return term.is(SDiv) || term.is(UDiv) ? quotient : dividend - quotient * divisor;
    }
    case SMin:
    case UMin:
    case SMax:
    case UMax: {
      const Size left = integer(a, isSigned, path);
      const Size right = integer(b, isSigned, path);
      if (hasIndex(left - right)) giveUp("an index is clamped");
      return premises_.choose(right - left) == (term.is(SMin) || term.is(UMin)) ? left : right;
    }
    default: return residueOfBits(term, path);
  }
}

Size Arithmetic::residueOfBits(const Term& term, const Path& path) {
  const TermId a = term.operands.front();
  if (const std::optional<uint64_t> bits = terms_.bitsOf(term.operands.back())) {
    const int64_t mask = signExtend(*bits, term.type);
    const bool isShift = *bits < std::min(bitWidth(term.type), 62U);
    if (term.is(Shl) && isShift) return residue(a, path) * (int64_t{1} << *bits);
    if ((term.is(LShr) || term.is(AShr)) && isShift)
      return indices_.quotient(natural(a, term.is(AShr), path), int64_t{1} << *bits);
    if (term.is(Xor) && mask == -1) return -1 - residue(a, path);
    const int64_t low = mask < 0 ? ~mask : mask;
    if (term.is(And) && low < kWideLimit && std::has_single_bit<uint64_t>(low + 1)) {
      const Size value = natural(a, false, path);
      const Size rounded = indices_.quotient(value, low + 1) * (low + 1);
      return mask < 0 ? rounded : value - rounded;
    }
    if (term.is(Or) && mask > 0 && mask < kWideLimit) {
      const Size value = residue(a, path);
      if (divideExactly(value, static_cast<int64_t>(std::bit_ceil<uint64_t>(mask + 1)))) return value + mask;
    }
  }
  giveUp(fmt::format("an index comes from `{}`", nameOf(term.opcode)));
}

void Arithmetic::requireWithin(const Size& size, int64_t low, int64_t high, const Path& path) {
  premises_.require(indices_.lower(size, path) - low, kNotToWrap);
  premises_.require(high - indices_.upper(size, path), kNotToWrap);
}

Size Arithmetic::integer(TermId id, bool isSigned, const Path& path) {
  Size size = residue(id, path);
  const ir::Type type = terms_[id].type;
  if (terms_[id].kind == Kind::Parameter) {
    if (!isSigned) premises_.require(size, kNotToWrap);
    return size;
  }
  const int64_t high = type == ir::Type::I64 ? kWideLimit : static_cast<int64_t>(allOnes(type) >> (isSigned ? 1 : 0));
  requireWithin(size, isSigned ? -high - 1 : 0, high, path);
  return size;
}

Size Arithmetic::natural(TermId id, bool isSigned, const Path& path) {
  Size size = integer(id, isSigned, path);
  if (isSigned) premises_.require(indices_.lower(size, path), "to divide");
  return size;
}

/// The second operand less the first.
Size Arithmetic::difference(const Term& comparison, const Path& path) {
  const TermId a = comparison.operands[0];
  const TermId b = comparison.operands[1];
  if (terms_[a].type != ir::Type::Ptr) {
    const bool isSigned = !comparison.is(ULt) && !comparison.is(ULe);
    const Size first = integer(a, isSigned, path);
    return integer(b, isSigned, path) - first;
  }
  const Address first = address(a, path);
  const Address second = address(b, path);
  if (first.tensor == second.tensor) {
    for (const Size& offset : {first.offset, second.offset}) requireWithin(offset, 0, kWideLimit, path);
    return second.offset - first.offset;
  }
  if (second.tensor || first.offset != 0 || second.offset != 0 || (!comparison.is(Eq) && !comparison.is(Ne))) {
    giveUp("two tensors' addresses are compared");
  }
  return Size::variable(*first.tensor) * -1;
}

std::optional<Path> Arithmetic::compare(const Term& comparison, bool wanted, const Path& path) {
  const auto holds = [&](const Size& size) {
    return hasIndex(size) ? Path{indices_.withoutQuotient(size)} : premises_.choose(size) ? Path{} : never();
  };
  const Size gap = difference(comparison, path);
  if (!comparison.is(Eq) && !comparison.is(Ne)) {
    const Size constraint = gap - (comparison.is(SLt) || comparison.is(ULt) ? 1 : 0);
    return holds(wanted ? constraint : -1 - constraint);
  }
  if (wanted == comparison.is(Eq)) return both(holds(gap), holds(gap * -1));
  return either(holds(gap - 1), holds(-1 - gap));
}

std::optional<Path> Arithmetic::constraints(TermId condition, bool wanted, const Path& path) {
  spend();
  const Term& term = terms_[condition];
  const auto of = [&](size_t operand, bool value) { return constraints(term.operands[operand], value, path); };
  if (term.kind == Kind::Constant) return (term.immediate != 0) == wanted ? Path{} : never();
  if (term.kind == Kind::Parameter)
    return premises_.choose(Size::variable(term.immediate)) != wanted ? Path{} : never();
  if (term.is(Xor) && terms_.bitsOf(term.operands[1]) == 1) return of(0, !wanted);
  if (term.is(And) || term.is(Or)) {
    const std::optional<Path> first = of(0, wanted);
    return term.is(And) == wanted ? both(first, of(1, wanted)) : either(first, of(1, wanted));
  }
  if (term.is(Select)) {
    const std::optional<Path> first = of(1, wanted);
    const std::optional<Path> second = of(2, wanted);
    if (first == Path{}) return either(of(0, true), second);
    if (second == Path{}) return either(of(0, false), first);
    const std::optional<Path> taken = both(of(0, true), first);
    return either(taken, both(of(0, false), second));
  }
  if (!isComparison(term)) return std::nullopt;
  const size_t mark = premises_.mark();
  try {
    return compare(term, wanted, path);
  } catch (const Error&) {
    // Its operands are not polynomials, so it is a condition on data.
    premises_.rollBack(mark);
    return std::nullopt;
  }
}

std::optional<bool> Arithmetic::decide(TermId condition, const Path& path) {
  const auto isKnown = [&](const Size& constraint) {
    return std::ranges::any_of(path, [&](const Size& fact) { return (constraint - fact).constant() >= 0; });
  };
  for (const bool value : {true, false}) {
    const std::optional<Path> needed = constraints(condition, value, path);
    if (needed == never()) return !value;
    if (needed && std::ranges::all_of(*needed, isKnown)) return value;
  }
  return std::nullopt;
}

Size Arithmetic::loopTest(TermId done, uint32_t counter, const Path& path) {
  const Term& term = terms_[done];
  if (!isComparison(term) || term.is(Ne)) giveUp("a loop does not count to a bound");
  const Size gap = difference(term, path);
  if (!term.is(Eq)) return (term.is(SLt) || term.is(ULt) ? 0 : -1) - gap;
  // A counter that must hit its bound has to start a whole number of steps before it.
  const std::optional<Size> left = divideExactly(gap, slopeOf(gap, counter) * -1);
  if (!left) giveUp("a loop may step over its bound");
  const Size slope = slopeOf(gap, counter);
  premises_.require((premises_.valueOf(slope) < 0 ? slope * -1 : slope) - 1, kToEnd);
  return *left - 1;
}

Size Arithmetic::iterations(TermId done, uint32_t counter, const Path& path) {
  const size_t mark = premises_.mark();
  Size guess = loopTest(done, counter, path);
  premises_.rollBack(mark);
  const Size step = slopeOf(guess, counter) * -1;
  const Size start = substitute(guess, counter, 0);
  if (step == 0 || indices_.dependsOn(start, counter)) giveUp("a loop does not count to a bound");
  premises_.require(step - 1, kToEnd);
  indices_[counter] = {Indices::Index::Kind::Counter, start, step};

  // By induction: the test is as guessed in the first iteration, and in each that follows one that ran.
  for (const Size& premise : {Size::variable(counter) * -1, guess + step}) {
    Path along = path;
    along.push_back(premise);
    if (loopTest(done, counter, along) != guess) giveUp("a loop does not count to a bound");
  }
  if (terms_[done].is(Eq)) premises_.require(indices_.lower(start, path) + 1, kToEnd);
  return guess;
}

}  // namespace rewarp::intent::affine
