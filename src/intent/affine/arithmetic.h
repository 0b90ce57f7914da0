#pragma once

#include <optional>

#include "intent/affine/indices.h"
#include "intent/affine/terms.h"

namespace rewarp::intent::affine {

/// Reads a thread's integer terms as polynomials, and its conditions as constraints. Sums and products are right modulo
/// their width whatever happens. Where a value is widened, compared or divided, it requires that nothing has wrapped.
/// Each answer holds only along the path that was given.
class Arithmetic {
 public:
  struct Address {
    std::optional<uint32_t> tensor;  ///< None for null.
    Size offset;                     ///< In bytes, modulo 2^64.
  };

  Arithmetic(const Terms& terms, Indices& indices, Premises& premises)
      : terms_(terms), indices_(indices), premises_(premises) {}

  Address address(TermId id, const Path& path);

  /// Constraints that all hold just when the condition is `wanted`. None if it depends on data, or has no such form.
  std::optional<Path> constraints(TermId condition, bool wanted, const Path& path);
  /// The condition's value, if it is the same all along the path.
  std::optional<bool> decide(TermId condition, const Path& path);
  /// The constraint that a counter meets in the iterations before `done` first holds. Requires that it come to hold.
  Size iterations(TermId done, uint32_t counter, const Path& path);

 private:
  Size residue(TermId id, const Path& path);
  Size residueOfMap(const Term& term, const Path& path);
  Size residueOfBits(const Term& term, const Path& path);
  Size integer(TermId id, bool isSigned, const Path& path);
  Size natural(TermId id, bool isSigned, const Path& path);
  void requireWithin(const Size& size, int64_t low, int64_t high, const Path& path);
  TermId chosen(const Term& select, const Path& path);
  Size difference(const Term& comparison, const Path& path);
  std::optional<Path> compare(const Term& comparison, bool wanted, const Path& path);
  Size loopTest(TermId done, uint32_t counter, const Path& path);
  void spend();

  const Terms& terms_;
  Indices& indices_;
  Premises& premises_;
  uint32_t steps_ = 0;
};

}  // namespace rewarp::intent::affine
