#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "intent/algebra/extrema.h"
#include "intent/trace/terms.h"

namespace rewarp::intent {

/// Tells whether two terms are equal over the reals, by their values at a pseudo-random point modulo a large prime.
/// It knows the laws of a field, those of `exp`, and that an extremum depends only on a set. Every other op is a
/// function of which it knows nothing, so it may take equal terms for different, and is rarely wrong the other way.
class Algebra {
 public:
  /// Any element among the terms must have its final slope.
  Algebra(Terms& terms, Effort& effort);

  Terms& terms() const { return terms_; }
  Effort& effort() const { return effort_; }
  bool hasExponentials() const { return hasExponentials_; }

  /// The same for terms that are equal. Infinities, and what has no value at all, get values that are not finite.
  uint64_t value(TermId id) { return entry(id).value; }
  bool isFinite(TermId id);
  bool equal(TermId a, TermId b) { return isFinite(a) && value(a) == value(b); }
  /// Whether they are the same ops on the same operands.
  bool identical(TermId a, TermId b);
  /// If not, the term's value depends on every element in it.
  bool mayCancel(TermId id) { return entry(id).mayCancel; }
  /// Whether `maximum` is one of a set that `difference` plus `maximum` is in, so that `difference` is not positive.
  bool isBelow(TermId difference, TermId maximum);

  /// Comparisons with an infinity that were decided by taking the other side to be finite, and selects that were taken
  /// for an extremum.
  const std::vector<TermId>& infinityTests() const { return infinityTests_; }
  const std::vector<TermId>& selectedExtrema() const { return selectedExtrema_; }
  double errorProbability() const;

  /// Drops the terms from `size` on.
  void truncate(TermId size);

 private:
  struct Residue {
    uint64_t value = 0;
    uint64_t exponent = 0;  ///< The value in the second field, for when `exp` is taken of it.
  };

  struct Entry {
    uint64_t value = 0;
    float degree = 0;  ///< Bounds that of its numerator and its denominator.
    bool isFraction = false;
    bool mayCancel = false;
    bool isPositive = false;  ///< Is seen to be, as a sum of exponentials is.
  };

  const Entry& entry(TermId id) {
    while (entries_.size() <= id) addEntry();
    return entries_[id];
  }
  void addEntry();
  Entry shapeOf(const Term& term) const;
  bool isPositive(const Term& term) const;
  Residue residueOf(TermId id) const { return {entries_[id].value, hasExponentials_ ? exponents_[id] : 0}; }
  uint64_t leafHash(const Term& term) const;

  Residue evaluate(TermId id, const Term& term);
  Residue constant(double number, ir::Type type);
  Residue add(Residue a, Residue b) const;
  Residue multiply(Residue a, Residue b) const;
  Residue product(TermId a, TermId b) const;
  Residue invert(Residue a);
  Residue exponential(Residue a) const;
  Residue extremum(ir::Opcode opcode, TermId a, TermId b);
  Residue compare(TermId id, const Term& term);
  Residue classify(TermId id, const Term& term);
  Residue select(TermId id, const Term& term);
  /// The choice between two values by `test`, if they are one quantity over exp of the greater of the two that it
  /// compares. The sum of an online softmax is.
  std::optional<Residue> rescaled(const Term& test, Residue chosen, Residue otherwise);
  /// The same for a sum of values that one test has chosen.
  std::optional<Residue> sumByCases(const Term& sum);
  Residue assuming(const Term& term, TermId test, bool holds, int depth) const;
  /// exp of a sum, if one of its terms is a logarithm.
  std::optional<Residue> exponentialOfLogarithm(TermId id, int depth);
  Residue squareRoot(TermId id);
  std::optional<Residue> raise(TermId base, TermId exponent);
  Residue opaque(const Term& term) const;
  static Residue negate(Residue a);
  static Residue atom(uint64_t hash);
  static Residue call(ir::Opcode opcode, Residue argument);
  Extrema& extremaOf(ir::Opcode opcode);

  Terms& terms_;
  Effort& effort_;
  bool hasExponentials_ = false;
  bool hasDoubles_ = false;     ///< Among the elements, which may then lie beyond the lowest float.
  std::vector<Entry> entries_;  ///< These three by term, as far as they have been asked for.
  std::vector<uint64_t> exponents_;
  std::vector<uint64_t> structures_;
  float degree_ = 0;
  std::vector<std::array<uint64_t, 256>> powers_;  ///< Of exp's base, for each byte of an exponent.
  std::unordered_map<uint64_t, Residue> inverses_;
  std::map<ir::Opcode, Extrema> extrema_;
  std::vector<TermId> infinityTests_;
  std::vector<TermId> selectedExtrema_;
};

}  // namespace rewarp::intent
