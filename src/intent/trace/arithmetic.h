#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "intent/trace/trace.h"

namespace rewarp::intent {

/// What a thread has in a register. It has no type: a bitcast leaves it as it is.
struct Datum {
  /// Scalar parameters of a floating type, and quotients, have both bits and a term: the bits steer, as they do in a
  /// real run, and the term has the value over the reals.
  enum class Bits : uint8_t { Known, FromScalars, Unknown };

  uint64_t bits = 0;  ///< In the box's first block. Of an address, the offset into its object.
  TermId term = kNoTerm;
  SlopeId slope = 0;
  uint8_t object = 0;  ///< Nonzero for an address.
  Bits state = Bits::Known;

  static Datum of(TermId term) { return {.term = term, .state = Bits::Unknown}; }
  bool isKnown() const { return state != Bits::Unknown; }
  bool operator==(const Datum&) const = default;
};

/// What a run took for granted, which its theorem must then check or require.
struct Assumptions {
  std::vector<RepeatedStore> repeatedStores;
  bool scalarValues = false;         ///< The values of the floating parameters.
  std::vector<uint32_t> alignments;  ///< Of each object.
};

/// Computes the pure ops for a box of blocks.
class Arithmetic {
 public:
  Arithmetic(Terms& terms, Box& box, Assumptions& assumptions) : terms_(terms), box_(box), assumptions_(assumptions) {}

  /// `type` is the op table's T.
  Datum apply(ir::Opcode opcode, ir::Type type, ir::Type result, const Datum& a, const Datum& b, const Datum& c);
  Datum select(ir::Type type, const Datum& condition, const Datum& chosen, const Datum& otherwise);

  TermId termOf(const Datum& datum, ir::Type type) {
    return datum.term != kNoTerm && terms_.typeOf(datum.term) == type ? datum.term : makeTerm(datum, type);
  }
  /// Bits that are the same for the whole box. Gives up, saying that `what` depends on the data, if there are none.
  uint64_t bitsOf(const Datum& datum, const char* what);

  /// Between a value and the narrower cells of memory that hold it, low ones first.
  Datum part(const Datum& whole, uint32_t offset, ir::Type type);
  Datum withPart(const Datum& whole, ir::Type type, const Datum& part, ir::Type partType, uint32_t offset);

 private:
  TermId makeTerm(const Datum& datum, ir::Type type);
  Datum onTerms(ir::Opcode opcode, ir::Type type, ir::Type result, const Datum& a, const Datum& b, const Datum& c);
  Datum onAddresses(ir::Opcode opcode, ir::Type type, ir::Type result, Datum a, Datum b);
  /// The result's slope, for a box that it shrinks until there is one.
  SlopeId slopeOf(ir::Opcode opcode, ir::Type type, ir::Type result, const Datum& a, const Datum& b);
  SlopeId combine(SlopeId a, uint64_t timesA, SlopeId b, uint64_t timesB, ir::Type type);
  /// The number that a datum stands for, in a box where it does not wrap.
  Wide number(const Datum& datum, ir::Type type, bool isSigned);
  /// Keeps a - b on the side of the boundary between -1 and 0 where it starts, after adding `bias`.
  bool keepSide(const Datum& a, const Datum& b, ir::Type type, bool isSigned, int bias);
  SlopeId divide(const Datum& a, int64_t divisor, ir::Type type, bool isSigned, bool wantsRemainder);
  std::optional<SlopeId> maskSlope(ir::Opcode opcode, ir::Type type, const Datum& a, uint64_t mask);

  Terms& terms_;
  Box& box_;
  Assumptions& assumptions_;
};

}  // namespace rewarp::intent
