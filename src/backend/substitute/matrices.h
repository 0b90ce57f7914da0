#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include "backend/substitute/algebra.h"
#include "backend/substitute/matrix.h"

/// The accesses of a specialised plan as batches of matrices.
namespace rewarp::substitute {

/// A bit for each axis.
using Axes = uint64_t;

constexpr Axes bitOf(intent::AxisId axis) { return Axes{1} << axis; }

/// Axes that step through memory as one does, whose strides are those of `inner`.
struct Dimension {
  Axes axes = 0;
  intent::AxisId inner = 0;
  int64_t extent = 1;
};

Dimension dimensionOf(const intent::TilePlan& plan, intent::AxisId axis);

/// The longest that some of `axes` form in all of these accesses.
Dimension longestDimension(const intent::TilePlan& plan, Axes axes,
                           std::initializer_list<const intent::TilePlan::Access*> accesses);

int64_t pointsOf(const intent::TilePlan& plan, Axes axes);

class Matrices {
 public:
  Matrices(const intent::TilePlan& plan, const intent::TilePlan::Access& access, const Dimension& rows,
           const Dimension& columns, Axes batch);

  /// `index` numbers the points of the batch's axes.
  Matrix at(Arguments arguments, int64_t index) const;

 private:
  uint32_t tensor_;
  ir::Type type_;
  int64_t offset_;
  int64_t rowStride_;
  int64_t columnStride_;
  std::vector<std::pair<int64_t, int64_t>> batch_;  ///< Extents and strides.
};

}  // namespace rewarp::substitute
