#include "backend/substitute/matrices.h"

#include <algorithm>
#include <bit>

namespace rewarp::substitute {
namespace {

using intent::AxisId;
using intent::TilePlan;

std::vector<AxisId> listOf(Axes axes) {
  std::vector<AxisId> list;
  for (; axes != 0; axes &= axes - 1) list.push_back(std::countr_zero(axes));
  return list;
}

int64_t strideOf(const TilePlan::Access& access, const Dimension& dimension) {
  const auto found = access.strides.find(dimension.inner);
  return dimension.axes == 0 || found == access.strides.end() ? 0 : *found->second.constant();
}

}  // namespace

Dimension dimensionOf(const TilePlan& plan, AxisId axis) {
  return {bitOf(axis), axis, *plan.axes[axis].extent.constant()};
}

Dimension longestDimension(const TilePlan& plan, Axes axes, std::initializer_list<const TilePlan::Access*> accesses) {
  Dimension longest;
  for (const AxisId inner : listOf(axes)) {
    Dimension run = dimensionOf(plan, inner);
    const auto continues = [&](AxisId axis) {
      return std::ranges::all_of(accesses, [&](const TilePlan::Access* access) {
        return strideOf(*access, dimensionOf(plan, axis)) == strideOf(*access, run) * run.extent;
      });
    };
    while (true) {
      const std::vector<AxisId> rest = listOf(axes & ~run.axes);
      const auto next = std::ranges::find_if(rest, continues);
      if (next == rest.end()) break;
      run = {run.axes | bitOf(*next), inner, run.extent * dimensionOf(plan, *next).extent};
    }
    if (run.extent >= longest.extent) longest = run;
  }
  return longest;
}

int64_t pointsOf(const TilePlan& plan, Axes axes) {
  int64_t points = 1;
  for (const AxisId axis : listOf(axes)) points *= dimensionOf(plan, axis).extent;
  return points;
}

Matrices::Matrices(const TilePlan& plan, const TilePlan::Access& access, const Dimension& rows,
                   const Dimension& columns, Axes batch)
    : tensor_(access.tensor),
      type_(plan.parameters[access.tensor].type),
      offset_(*access.offset.constant()),
      rowStride_(strideOf(access, rows)),
      columnStride_(strideOf(access, columns)) {
  for (const AxisId axis : listOf(batch)) {
    const Dimension dimension = dimensionOf(plan, axis);
    batch_.emplace_back(dimension.extent, strideOf(access, dimension));
  }
}

Matrix Matrices::at(Arguments arguments, int64_t index) const {
  int64_t element = offset_;
  for (const auto& [extent, stride] : batch_) {
    element += index % extent * stride;
    index /= extent;
  }
  return {std::bit_cast<std::byte*>(arguments[tensor_]) + element * sizeOf(type_), type_, rowStride_, columnStride_};
}

}  // namespace rewarp::substitute
