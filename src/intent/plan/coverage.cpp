#include "intent/plan/coverage.h"

#include <algorithm>
#include <set>

#include "intent/plan/notation.h"

namespace rewarp::intent {
namespace {

/// The sizes of the innermost of these extents, of the two innermost, and so on.
std::set<int64_t> nestedSizes(const std::vector<int64_t>& extents) {
  std::set<int64_t> sizes{1};
  int64_t size = 1;
  for (auto extent = extents.rbegin(); extent != extents.rend(); ++extent) sizes.insert(size *= *extent);
  return sizes;
}

std::vector<int64_t> extentsOf(const TilePlan& plan, const TilePlan::Access& access) {
  std::vector<int64_t> extents;
  for (const AxisId axis : axesByStride(plan, access)) extents.push_back(*plan.axes[axis].extent.constant());
  return extents;
}

std::multiset<Size> stridesOf(const TilePlan::Access& access) {
  std::multiset<Size> strides;
  for (const auto& [axis, stride] : access.strides) strides.insert(stride);
  return strides;
}

}  // namespace

bool covers(const TilePlan& plan, const Shape& shape, std::span<const TilePlan::Access> slices) {
  std::set<int64_t> offsets;
  for (const TilePlan::Access& slice : slices) {
    if (slice.tensor != slices[0].tensor || stridesOf(slice) != stridesOf(slices[0])) return false;
    if (extentsOf(plan, slice) != extentsOf(plan, slices[0])) return false;
    offsets.insert(*slice.offset.constant());
  }
  if (offsets.empty() || *offsets.begin() != 0) return false;

  // The slices are one more axis.
  const int64_t step = offsets.size() == 1 ? 0 : *std::next(offsets.begin());
  for (int64_t i = 0; i < std::ssize(slices); ++i) {
    if (!offsets.contains(i * step)) return false;
  }
  TilePlan widened{.axes = plan.axes};
  TilePlan::Access whole{slices[0].tensor, 0, slices[0].strides};
  whole.strides[widened.axes.size()] = step;
  widened.axes.push_back({"", std::ssize(slices)});
  const auto& declared = shape.arguments[whole.tensor].extents;
  return isArray(widened, whole) &&
         (!declared || *nestedSizes(extentsOf(widened, whole)).rbegin() == *nestedSizes(*declared).rbegin());
}

bool keepsRows(const TilePlan& plan, const Shape& shape, const TilePlan::Access& access) {
  const auto& declared = shape.arguments[access.tensor].extents;
  return !declared || declared->size() < 2 ||
         std::ranges::includes(nestedSizes(*declared), nestedSizes(extentsOf(plan, access)));
}

}  // namespace rewarp::intent
