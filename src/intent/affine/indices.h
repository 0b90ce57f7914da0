#pragma once

#include <vector>

#include "intent/affine/premises.h"

namespace rewarp::intent::affine {

/// Constraints, each a Size that is not negative, that hold wherever some code runs.
using Path = std::vector<Size>;

/// The indices of a thread, and bounds on the Sizes that have them.
class Indices {
 public:
  struct Index {
    enum class Kind : uint8_t {
      Position,  ///< A thread's or a block's, below `size`.
      Counter,   ///< Of a loop that runs while `size - counter * step` is not negative.
      Quotient,  ///< `size / step`, rounded down.
    };

    Kind kind;
    Size size;
    Size step = 1;

    bool operator==(const Index&) const = default;
  };

  /// The first indices are the block's position and then the thread's, in the order of the geometry's variables.
  static constexpr uint32_t kPositions = 6;

  explicit Indices(Premises& premises);

  const Index& operator[](uint32_t index) const { return indices_[index - kFirstIndex]; }
  Index& operator[](uint32_t index) { return indices_[index - kFirstIndex]; }
  uint32_t addCounter();
  /// Of a dividend that is not negative.
  Size quotient(const Size& dividend, const Size& divisor);

  /// Whether `size` has the index, or one that is defined by it.
  bool dependsOn(const Size& size, uint32_t index) const;

  /// The same constraint, but on the dividend if it bounds a quotient alone.
  Size withoutQuotient(const Size& constraint) const;

  /// A bound, without indices, on `size` along a path.
  Size upper(const Size& size, const Path& path);
  Size lower(const Size& size, const Path& path) { return upper(size * -1, path) * -1; }

 private:
  Size raise(Size size, Path facts, const Path& path);
  Size upperInBox(const Size& size, const Path& path);
  int64_t estimate(const Size& size, const Path& path);
  Size highest(uint32_t index, Path path);

  Premises& premises_;
  std::vector<Index> indices_;
  uint32_t bounds_ = 0;
};

}  // namespace rewarp::intent::affine
