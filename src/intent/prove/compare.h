#pragma once

#include <optional>
#include <span>

#include "intent/algebra/algebra.h"
#include "intent/algebra/walker.h"
#include "intent/prove/probe.h"
#include "intent/trace/trace.h"

namespace rewarp::intent {

/// An element for which two terms are not seen to be equal.
struct Mismatch {
  uint32_t tensor = 0;
  Write write;
  Triple extent;  ///< Of its box.
  TermId expected = kNoTerm;
};

/// Compares outputs with what is expected of them, and keeps how closely they all agree. It gives up where the two
/// write different elements, or where a kernel's value passes through an element that the other's does not.
class Comparison {
 public:
  Comparison(Algebra& algebra, std::span<const TilePlan::Parameter> parameters)
      : algebra_(algebra), terms_(algebra.terms()), parameters_(parameters), walker_(terms_, algebra.effort()) {}

  /// A plan that is not read off the kernel may have elements that cancel, too.
  bool isGiven = false;
  bool isExact = true;
  /// A causal kernel multiplies values that it has masked by zero.
  std::optional<ir::Location> multipliesMasked;
  /// The gravest that the first and the last element of any output show. It gives up on an ordinary one.
  std::optional<Departure> departure;

  /// With an output of a specialised plan.
  std::optional<Mismatch> compare(const Output& output, const TilePlan& plan, const TilePlan::Output& expected);
  /// With that of another kernel. Neither may have slopes.
  std::optional<Mismatch> compare(const Output& output, const Output& expected, uint32_t tensor);

 private:
  bool agree(TermId actual, TermId expected, bool mayBeExact);
  void probeIfEnd(const Output& output, const Write& write, TermId expected);
  /// An element under `actual` that is not under `expected`, and cancels. A NaN there would still reach the result.
  std::optional<TermId> stray(std::span<const TermId> actual, std::span<const TermId> expected);
  [[noreturn]] void refuseStray(TermId element, uint32_t tensor) const;

  Algebra& algebra_;
  Terms& terms_;
  std::span<const TilePlan::Parameter> parameters_;
  Walker walker_;
};

}  // namespace rewarp::intent
