// The value of each kind of term.

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <numbers>

#include "intent/algebra/algebra.h"
#include "intent/algebra/field.h"
#include "intent/algebra/float_classes.h"
#include "intent/plan/plan.h"

namespace rewarp::intent {
namespace {

using ir::Opcode;

// The values that are no residue. The lowest float counts as an infinity, since maxima start from it.
constexpr uint64_t kPlusInfinity = Values::kModulus;
constexpr uint64_t kMinusInfinity = Values::kModulus + 1;
constexpr uint64_t kNoValue = Values::kModulus + 2;

constexpr bool isResidue(uint64_t value) { return value < Values::kModulus; }
constexpr auto kLog2E = static_cast<float>(std::numbers::log2e);
/// Up to this, different integers have different reciprocals as floats.
constexpr double kMaxDivisor = 1 << 22;

/// How far below a term its special laws look.
constexpr int kReach = 3;

/// The maximum and the minimum that selects on this comparison make.
std::optional<std::pair<Opcode, Opcode>> extremaBy(Opcode comparison) {
  switch (comparison) {
    case Opcode::FLt:
    case Opcode::FLe: return {{Opcode::FMax, Opcode::FMin}};
    case Opcode::SLt:
    case Opcode::SLe: return {{Opcode::SMax, Opcode::SMin}};
    case Opcode::ULt:
    case Opcode::ULe: return {{Opcode::UMax, Opcode::UMin}};
    default: return std::nullopt;
  }
}

}  // namespace

Algebra::Residue Algebra::evaluate(TermId id, const Term& term) {
  if (term.kind == Term::Kind::Undefined) return {kNoValue};
  if (term.kind == Term::Kind::Constant) {
    if (isFloat(term.type)) return constant(decodeFloat(term.bits(), term.type), term.type);
    const int64_t number = term.type == ir::Type::I1 ? term.bits() : signExtend(term.bits(), term.type);
    return {Values::dyadic(number, 0), Exponents::dyadic(number, 0)};
  }
  if (term.kind != Term::Kind::Op) return atom(leafHash(term));

  using enum Opcode;
  const auto [first, second, third] = term.words;
  const Residue a = residueOf(first);
  const Residue b = residueOf(second);
  switch (term.opcode) {
    // What holds of all integers also holds of those that wrap.
    case Add: return add(a, b);
    case FAdd: return sumByCases(term).value_or(add(a, b));
    case Sub:
    case FSub: return add(a, negate(b));
    case Mul:
    case FMul: return product(first, second);
    case Fma: return sumByCases(term).value_or(add(product(first, second), residueOf(third)));
    case FDiv: return multiply(a, invert(b));
    case FNeg: return negate(a);
    case FConvert: return a;
    case Sqrt: return squareRoot(first);
    case Rsqrt: return invert(squareRoot(first));
    case Log: return call(Log, a);
    case Log2: return multiply(call(Log, a), constant(kLog2E, ir::Type::F32));
    case Exp: return exponentialOfLogarithm(first, kReach).value_or(exponential(a));
    case Exp2: return exponential(isResidue(a.value) ? multiply(a, invert(constant(kLog2E, ir::Type::F32))) : a);
    case Pow: return raise(first, second).value_or(opaque(term));
    case FMax:
    case FMin:
    case SMax:
    case SMin:
    case UMax:
    case UMin: return extremum(term.opcode, first, second);
    case FEq:
    case FNe:
    case FLt:
    case FLe: return compare(id, term);
    case Or:
    case ULt: return classify(id, term);
    case Select: return select(id, term);
    default: return opaque(term);
  }
}

Algebra::Residue Algebra::constant(double number, ir::Type type) {
  if (std::isnan(number)) return {kNoValue};
  if ((std::abs(number) == FLT_MAX && !hasDoubles_) || std::abs(number) >= DBL_MAX)
    return {number > 0 ? kPlusInfinity : kMinusInfinity};
  // The compiler has already rounded a literal such as 1.0f / 768.
  const double divisor = std::round(1 / number);
  if (bitWidth(type) >= 32 && std::abs(divisor) > 2 && std::abs(divisor) <= kMaxDivisor &&
      encodeFloat(1 / divisor, type) == encodeFloat(number, type)) {
    return invert(constant(divisor, type));
  }
  if (number == std::numbers::log2e) number = kLog2E;
  int exponent = 0;
  const auto mantissa = static_cast<int64_t>(std::ldexp(std::frexp(number, &exponent), DBL_MANT_DIG));
  return {Values::dyadic(mantissa, exponent - DBL_MANT_DIG), Exponents::dyadic(mantissa, exponent - DBL_MANT_DIG)};
}

Algebra::Residue Algebra::atom(uint64_t hash) {
  const uint64_t value = hash % Values::kModulus;
  return {value, mix(value, 0) % Exponents::kModulus};
}

Algebra::Residue Algebra::call(Opcode opcode, Residue argument) {
  return isResidue(argument.value) ? atom(mix(static_cast<uint8_t>(opcode), argument.value)) : Residue{kNoValue};
}

Algebra::Residue Algebra::opaque(const Term& term) const {
  std::array<uint64_t, 3> values{};
  std::ranges::transform(term.operands(), values.begin(), [&](TermId id) { return entries_[id].value; });
  if (std::ranges::count(values, kNoValue) != 0) return {kNoValue};
  if (has(term.opcode, ir::Commutative) && values[0] > values[1]) std::swap(values[0], values[1]);
  // Only bits tell one floating type from another.
  const auto tag = [&](ir::Type type) {
    return isFloat(type) && term.opcode != Opcode::Bitcast ? 0 : 1 + static_cast<uint64_t>(type);
  };
  const uint64_t op =
      static_cast<uint64_t>(term.opcode) << 16 | tag(term.type) << 8 | tag(terms_.typeOf(term.words[0]));
  return atom(mix(mix(op, values[0]), mix(values[1], values[2])));
}

Algebra::Residue Algebra::negate(Residue a) {
  if (isResidue(a.value)) return {Values::negate(a.value), Exponents::negate(a.exponent)};
  return {a.value == kNoValue ? kNoValue : a.value == kPlusInfinity ? kMinusInfinity : kPlusInfinity};
}

Algebra::Residue Algebra::add(Residue a, Residue b) const {
  if (isResidue(a.value) && isResidue(b.value)) {
    return {Values::add(a.value, b.value), Exponents::add(a.exponent, b.exponent)};
  }
  return isResidue(a.value) ? b : isResidue(b.value) || a.value == b.value ? a : Residue{kNoValue};
}

Algebra::Residue Algebra::multiply(Residue a, Residue b) const {
  if (!isResidue(a.value) || !isResidue(b.value)) return {kNoValue};
  return {Values::multiply(a.value, b.value), hasExponentials_ ? Exponents::multiply(a.exponent, b.exponent) : 0};
}

Algebra::Residue Algebra::product(TermId a, TermId b) const {
  if (!isResidue(entries_[b].value)) std::swap(a, b);
  if (!isResidue(entries_[a].value)) {
    const Term factor = terms_[b];
    if (factor.kind == Term::Kind::Constant && isFloat(factor.type) && decodeFloat(factor.bits(), factor.type) >= 1) {
      return residueOf(a);
    }
  }
  return multiply(residueOf(a), residueOf(b));
}

Algebra::Residue Algebra::invert(Residue a) {
  if (!isResidue(a.value) || a.value == 0) return {kNoValue};
  const auto [known, isNew] = inverses_.try_emplace(mix(a.value, hasExponentials_ ? a.exponent : 0));
  if (isNew) {
    effort_.spend(100);
    known->second = {Values::invert(a.value), hasExponentials_ ? Exponents::invert(a.exponent) : 0};
  }
  return known->second;
}

Algebra::Residue Algebra::exponential(Residue a) const {
  if (!isResidue(a.value)) return {a.value == kMinusInfinity ? 0 : kNoValue};
  if (!hasExponentials_) return call(Opcode::Exp, a);
  uint64_t value = 1;
  for (size_t i = 0; i < powers_.size(); ++i) value = Values::multiply(value, powers_[i][a.exponent >> 8 * i & 0xff]);
  return a.exponent == 0 ? Residue{1, 1} : atom(value);
}

/// The root of c / v, for a positive constant, is one over that of v / c.
Algebra::Residue Algebra::squareRoot(TermId id) {
  while (terms_[id].opcode == Opcode::FConvert) id = terms_[id].words[0];
  const Term dividend = terms_[terms_[id].opcode == Opcode::FDiv ? terms_[id].words[0] : kNoTerm];
  const bool turns =
      dividend.kind == Term::Kind::Constant && decodeFloat(dividend.bits(), dividend.type) > 0 && !terms_[id].isUniform;
  return turns ? invert(call(Opcode::Sqrt, invert(residueOf(id)))) : call(Opcode::Sqrt, residueOf(id));
}

std::optional<Algebra::Residue> Algebra::raise(TermId base, TermId exponent) {
  const Term term = terms_[exponent];
  const double number = term.kind == Term::Kind::Constant ? decodeFloat(term.bits(), term.type) : 0;
  if (number == 2) return product(base, base);
  if (number == 0.5) return squareRoot(base);
  if (number == -0.5) return invert(squareRoot(base));
  return std::nullopt;
}

Extrema& Algebra::extremaOf(Opcode opcode) {
  return extrema_.try_emplace(opcode, static_cast<uint8_t>(opcode), effort_).first->second;
}

Algebra::Residue Algebra::extremum(Opcode opcode, TermId a, TermId b) {
  const auto isIdentity = [&](TermId id) {
    const Term term = terms_[id];
    if (isFloat(term.type)) return entries_[id].value == (opcode == Opcode::FMax ? kMinusInfinity : kPlusInfinity);
    return term.kind == Term::Kind::Constant && term.bits() == identityOf(opcode, term.type);
  };
  if (isIdentity(a) || isIdentity(b)) return residueOf(isIdentity(a) ? b : a);
  if (!isResidue(entries_[a].value) || !isResidue(entries_[b].value)) return {kNoValue};
  const uint64_t joined = extremaOf(opcode).join(entries_[a].value, entries_[b].value);
  return joined == entries_[a].value ? residueOf(a) : atom(joined);
}

bool Algebra::isBelow(TermId difference, TermId maximum) {
  if (value(difference) == kMinusInfinity) return true;
  if (!isFinite(difference) || !isFinite(maximum)) return false;
  return extremaOf(Opcode::FMax).join(value(maximum), Values::add(value(difference), value(maximum))) == value(maximum);
}

/// Online softmaxes test for the infinity that their maximum starts from, or for the zero that a row of those sums to.
/// Elsewhere such a test is a skipped term.
Algebra::Residue Algebra::compare(TermId id, const Term& term) {
  const uint64_t a = entries_[term.words[0]].value;
  const uint64_t b = entries_[term.words[1]].value;
  const auto isUnder = [&](uint64_t bound, TermId other) {
    return bound == 0 ? entries_[other].isPositive : bound == kMinusInfinity && isResidue(entries_[other].value);
  };
  const bool isFirst = isUnder(a, term.words[1]);
  if (!hasExponentials_ || !(isFirst || isUnder(b, term.words[0]))) return opaque(term);
  infinityTests_.push_back(id);
  const uint64_t holds = term.opcode == Opcode::FNe || (term.opcode != Opcode::FEq && isFirst) ? 1 : 0;
  return {holds, holds};
}

/// The same for `isinf` and `isfinite` of a maximum.
Algebra::Residue Algebra::classify(TermId id, const Term& term) {
  const std::optional<ClassTest> test = hasExponentials_ ? asClassTest(terms_, id) : std::nullopt;
  const Opcode tested = terms_[test ? test->value : kNoTerm].opcode;
  if ((tested != Opcode::FMax && tested != Opcode::Select) || !isResidue(entries_[test->value].value))
    return opaque(term);
  infinityTests_.push_back(id);
  return test->holdsOfNumbers ? Residue{1, 1} : Residue{};
}

Algebra::Residue Algebra::select(TermId id, const Term& term) {
  const auto [condition, first, second] = term.words;
  const Residue chosen = residueOf(first);
  const Residue otherwise = residueOf(second);
  if (entries_[condition].value <= 1) return entries_[condition].value == 1 ? chosen : otherwise;
  if (entries_[condition].value == kNoValue) return {kNoValue};
  if (chosen.value == otherwise.value) return chosen;

  const Term test = terms_[condition];
  // Where the two are equal it does not matter which is chosen, as in `v != 0 ? v : 0`.
  const bool isEquality = test.opcode == Opcode::FEq || test.opcode == Opcode::Eq;
  if (isEquality || test.opcode == Opcode::FNe || test.opcode == Opcode::Ne) {
    const std::array compared{entries_[test.words[0]].value, entries_[test.words[1]].value};
    const bool areNumbers = isResidue(chosen.value) && isResidue(otherwise.value);
    if (areNumbers && std::ranges::is_permutation(compared, std::array{chosen.value, otherwise.value})) {
      return isEquality ? otherwise : chosen;
    }
  }
  const auto extrema = extremaBy(test.opcode);
  if (!extrema) return opaque(term);
  const auto [lesser, greater, unused] = test.words;
  const Residue low = residueOf(lesser);
  const Residue high = residueOf(greater);
  const bool isMaximum = chosen.value == high.value && otherwise.value == low.value;
  if (isMaximum || (chosen.value == low.value && otherwise.value == high.value)) {
    if (isFloat(term.type) && !terms_[lesser].isUniform && !terms_[greater].isUniform) selectedExtrema_.push_back(id);
    return extremum(isMaximum ? extrema->first : extrema->second, lesser, greater);
  }
  return rescaled(test, chosen, otherwise).value_or(opaque(term));
}

std::optional<Algebra::Residue> Algebra::rescaled(const Term& test, Residue chosen, Residue otherwise) {
  if (!hasExponentials_ || (test.opcode != Opcode::FLt && test.opcode != Opcode::FLe)) return std::nullopt;
  const auto [lesser, greater, unused] = test.words;
  const Residue unscaled = multiply(chosen, exponential(residueOf(greater)));
  const Residue other = multiply(otherwise, exponential(residueOf(lesser)));
  if (!isResidue(unscaled.value) || unscaled.value != other.value) return std::nullopt;
  return multiply(unscaled, exponential(negate(extremum(Opcode::FMax, lesser, greater))));
}

std::optional<Algebra::Residue> Algebra::sumByCases(const Term& sum) {
  if (!hasExponentials_) return std::nullopt;
  const auto choice = std::ranges::find(sum.operands(), Opcode::Select, [&](TermId id) { return terms_[id].opcode; });
  if (choice == sum.operands().end()) return std::nullopt;
  const TermId test = terms_[*choice].words[0];
  if (entries_[test].value <= 1 || entries_[test].value == kNoValue) return std::nullopt;
  return rescaled(terms_[test], assuming(sum, test, true, kReach), assuming(sum, test, false, kReach));
}

Algebra::Residue Algebra::assuming(const Term& term, TermId test, bool holds, int depth) const {
  const auto operand = [&](int position) {
    const TermId id = term.words[position];
    const Term under = terms_[id];
    if (under.opcode == Opcode::Select && under.words[0] == test) return residueOf(under.words[holds ? 1 : 2]);
    const bool opens = under.opcode == Opcode::FSub || under.opcode == Opcode::FMul || under.opcode == Opcode::Exp;
    return opens && depth > 0 ? assuming(under, test, holds, depth - 1) : residueOf(id);
  };
  switch (term.opcode) {
    case Opcode::FAdd: return add(operand(0), operand(1));
    case Opcode::FSub: return add(operand(0), negate(operand(1)));
    case Opcode::FMul: return multiply(operand(0), operand(1));
    case Opcode::Fma: return add(multiply(operand(0), operand(1)), operand(2));
    default: return exponential(operand(0));
  }
}

std::optional<Algebra::Residue> Algebra::exponentialOfLogarithm(TermId id, int depth) {
  const Term term = terms_[id];
  if (term.opcode == Opcode::Log) return residueOf(term.words[0]);
  if (depth == 0 || (term.opcode != Opcode::FAdd && term.opcode != Opcode::FSub)) return std::nullopt;
  const std::optional<Residue> a = exponentialOfLogarithm(term.words[0], depth - 1);
  const std::optional<Residue> b = exponentialOfLogarithm(term.words[1], depth - 1);
  if (!a && !b) return std::nullopt;
  const Residue second = b.value_or(exponential(residueOf(term.words[1])));
  return multiply(a.value_or(exponential(residueOf(term.words[0]))),
                  term.opcode == Opcode::FAdd ? second : invert(second));
}

}  // namespace rewarp::intent
