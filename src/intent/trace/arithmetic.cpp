#include "intent/trace/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <string>
#include <utility>

#include "intent/trace/effort.h"
#include "intent/trace/paths.h"
#include "ir/evaluate.h"

namespace rewarp::intent {
namespace {

using ir::Opcode;
using ir::Type;

/// No allocator promises more.
constexpr uint64_t kMaxAlignment = 256;

/// Whether a float has a value over the reals. The lowest float serves as an infinity.
bool isOrdinary(uint64_t bits, Type type) { return !isFloat(type) || std::abs(decodeFloat(bits, type)) < FLT_MAX; }

}  // namespace

Datum Arithmetic::apply(Opcode opcode, Type type, Type result, const Datum& a, const Datum& b, const Datum& c) {
  if (opcode == Opcode::Bitcast) return a;
  if (opcode == Opcode::Select) return select(type, a, b, c);
  if ((a.term | b.term | c.term) != kNoTerm || opcode == Opcode::FDiv) return onTerms(opcode, type, result, a, b, c);
  if ((a.object | b.object | c.object) != 0) return onAddresses(opcode, type, result, a, b);
  box_.pin(c.slope);
  const SlopeId slope = (a.slope | b.slope) != 0 ? slopeOf(opcode, type, result, a, b) : 0;
  return {.bits = ir::evaluate(opcode, type, result, a.bits, b.bits, c.bits), .slope = slope};
}

Datum Arithmetic::select(Type type, const Datum& condition, const Datum& chosen, const Datum& otherwise) {
  if (condition.isKnown()) return bitsOf(condition, "") != 0 ? chosen : otherwise;
  if (chosen == otherwise) return chosen;
  // Halves travel as integers, and must keep their own type to be seen as numbers.
  const TermId typed = std::max(chosen.term, otherwise.term);
  if (typed > kUndefined && isFloat(terms_.typeOf(typed))) type = terms_.typeOf(typed);
  return Datum::of(choose(terms_, condition.term, termOf(chosen, type), termOf(otherwise, type)));
}

TermId Arithmetic::makeTerm(const Datum& datum, Type type) {
  if (datum.term != kNoTerm) return terms_.reinterpret(datum.term, type);
  if (datum.object != 0) throw GiveUp("an address depends on the data");
  box_.pin(datum.slope);
  return terms_.constant(type, datum.bits);
}

uint64_t Arithmetic::bitsOf(const Datum& datum, const char* what) {
  if (datum.object != 0) throw GiveUp("an address is used as a number");
  if (!datum.isKnown()) throw GiveUp(std::string(what) + " depends on the data");
  assumptions_.scalarValues |= datum.state == Datum::Bits::FromScalars;
  box_.pin(datum.slope);
  return datum.bits;
}

Datum Arithmetic::onTerms(Opcode opcode, Type type, Type result, const Datum& a, const Datum& b, const Datum& c) {
  if (type == Type::I1 && (opcode == Opcode::And || opcode == Opcode::Or) && a.isKnown() != b.isKnown()) {
    const Datum& known = a.isKnown() ? a : b;
    return (bitsOf(known, "") != 0) == (opcode == Opcode::Or) ? known : a.isKnown() ? b : a;
  }
  if (a.term == kUndefined || b.term == kUndefined || c.term == kUndefined) return Datum::of(kUndefined);
  if (opcode == Opcode::PtrAdd) {
    if (!a.isKnown() || !b.isKnown()) throw GiveUp("an address depends on the data");
    return apply(opcode, type, result, a, {bitsOf(b, "")}, {});
  }

  Datum out{.state = std::max({a.state, b.state, c.state})};
  if (out.isKnown()) {
    out.bits = ir::evaluate(opcode, type, result, a.bits, b.bits, c.bits);
    if (!isFloat(result) || !isOrdinary(out.bits, result) || !isOrdinary(a.bits, type) || !isOrdinary(b.bits, type) ||
        !isOrdinary(c.bits, type)) {
      return {ir::evaluate(opcode, type, result, bitsOf(a, ""), bitsOf(b, ""), bitsOf(c, ""))};
    }
  }
  if (opcode == Opcode::Trunc) return part(a, 0, result);
  const size_t count = infoOf(opcode).operands.size();
  const TermId x = termOf(a, type);
  const TermId y = count > 1 ? termOf(b, type) : kNoTerm;
  out.term = terms_.apply(opcode, result, x, y, count > 2 ? termOf(c, type) : kNoTerm);
  return out;
}

Datum Arithmetic::onAddresses(Opcode opcode, Type type, Type result, Datum a, Datum b) {
  if (a.object == 0 && has(opcode, ir::Commutative)) std::swap(a, b);
  const uint8_t object = std::exchange(a.object, 0);
  const uint8_t other = std::exchange(b.object, 0);
  if (type == Type::Ptr || opcode == Opcode::PtrAdd) type = Type::I64;
  const auto onOffsets = [&](Opcode as, uint8_t into) {
    Datum out = apply(as, type, result == Type::Ptr ? Type::I64 : result, a, b, {});
    out.object = into;
    return out;
  };

  if (object == other) {
    if (opcode == Opcode::Sub || opcode == Opcode::Eq || opcode == Opcode::Ne) return onOffsets(opcode, 0);
    if (opcode == Opcode::ULt || opcode == Opcode::SLt) return onOffsets(Opcode::SLt, 0);
    if (opcode == Opcode::ULe || opcode == Opcode::SLe) return onOffsets(Opcode::SLe, 0);
  } else if (other == 0) {
    if (opcode == Opcode::PtrAdd && (a.slope | b.slope) == 0) return {.bits = a.bits + b.bits, .object = object};
    if (opcode == Opcode::PtrAdd || opcode == Opcode::Add) return onOffsets(Opcode::Add, object);
    if (opcode == Opcode::Sub) return onOffsets(opcode, object);
    const uint64_t number = bitsOf(b, "");
    if ((opcode == Opcode::Eq || opcode == Opcode::Ne) && number == 0) return {opcode == Opcode::Ne};
    const uint64_t modulus = opcode == Opcode::And ? number + 1 : opcode == Opcode::URem ? number : 0;
    if (std::has_single_bit(modulus) && modulus <= kMaxAlignment) {
      assumptions_.alignments[object] = std::max<uint32_t>(assumptions_.alignments[object], modulus);
      return onOffsets(opcode, 0);
    }
  }
  throw GiveUp("an address is used as a number");
}

Datum Arithmetic::part(const Datum& whole, uint32_t offset, Type type) {
  if (!whole.isKnown()) return Datum::of(terms_.extract(whole.term, offset, type));
  return {bitsOf(whole, "") >> offset & allOnes(type)};
}

Datum Arithmetic::withPart(const Datum& whole, Type type, const Datum& part, Type partType, uint32_t offset) {
  const Datum wide = apply(Opcode::ZExt, partType, type, part, {}, {});
  if (offset == 0) return wide;
  return apply(Opcode::Or, type, type, whole, apply(Opcode::Shl, type, type, wide, {offset}, {}), {});
}

}  // namespace rewarp::intent
