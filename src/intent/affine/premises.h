#pragma once

#include <string_view>
#include <vector>

#include "intent/affine/algebra.h"
#include "intent/plan/shape.h"
#include "intent/plan/theorem.h"

namespace rewarp::intent::affine {

/// What a proof asks of a launch. Any step may be chosen by looking at the example's values, provided that it requires
/// whatever makes it right; so a poor choice narrows the guard, and never makes the theorem false.
class Premises {
 public:
  Premises(const ir::Kernel& kernel, const Shape& example);

  /// The line that the proof has reached.
  ir::Location location;

  const std::vector<TilePlan::Parameter>& parameters() const { return plan_.parameters; }
  /// `kGridVariable` or `kBlockVariable`, plus an axis.
  Size geometry(uint32_t variable) const { return Size::variable(parameters().size() + variable); }
  /// In the example. It has no indices.
  int64_t valueOf(const Size& size) const;

  /// That `size` is not negative. `purpose` ends a sentence such as "the proof needs n >= 0".
  void require(const Size& size, std::string_view purpose);
  void requireZero(const Size& size, std::string_view purpose);
  /// Whether `size` is not negative in the example, and requires that it stay so or not.
  bool choose(const Size& size);
  /// Whether what is required so far plainly makes `size` not negative.
  bool isImplied(const Size& size) const;

  /// Rounded down. Requires a positive divisor.
  Size quotient(const Size& dividend, const Size& divisor);
  /// Requires that there be no remainder.
  Size exactQuotient(const Size& dividend, const Size& divisor, std::string_view purpose);
  /// The same constraint, `size >= 0`, with no constant factor common to its slopes.
  Size tighten(const Size& constraint);

  /// A trial can take back what it required.
  size_t mark() const { return premises_.size(); }
  void rollBack(size_t mark) { premises_.resize(mark); }

  /// Gives the theorem the conditions that no others imply, and the quotients that it uses. Gives up if the example
  /// fails one.
  void conclude(Theorem& theorem);

 private:
  struct Premise {
    Guard::Condition condition;
    std::string_view purpose;
    ir::Location location;
  };

  void add(const Guard::Condition& condition, std::string_view purpose);
  bool follows(const Size& size, const Premise* without) const;
  void keepUsedQuotients(Theorem& theorem) const;

  TilePlan plan_;  ///< Has only parameters and quotients.
  std::vector<int64_t> values_;
  std::vector<Premise> premises_;
};

}  // namespace rewarp::intent::affine
