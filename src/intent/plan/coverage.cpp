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

using Run = std::pair<int64_t, int64_t>;  ///< A stride and an extent.

/// The fewest axes that meet the same elements as these, which are in order of decreasing stride.
std::vector<Run> runsOf(const std::vector<int64_t>& strides, const std::vector<int64_t>& extents) {
  std::vector<Run> runs;
  for (size_t i = strides.size(); i-- > 0;) {
    if (!runs.empty() && runs.back().first * runs.back().second == strides[i]) {
      runs.back().second *= extents[i];
    } else if (extents[i] != 1) {
      runs.emplace_back(strides[i], extents[i]);
    }
  }
  return runs;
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
  if (!isArray(widened, whole)) return false;
  const Shape::Argument& declared = shape.arguments[whole.tensor];
  if (!declared.extents) return true;
  const std::vector<int64_t> extents = extentsOf(widened, whole);
  if (declared.strides.empty()) return *nestedSizes(extents).rbegin() == *nestedSizes(*declared.extents).rbegin();
  std::vector<int64_t> strides;
  for (const AxisId axis : axesByStride(widened, whole)) strides.push_back(*whole.strides.at(axis).constant());
  return runsOf(strides, extents) == runsOf(declared.strides, *declared.extents);
}

bool keepsRows(const TilePlan& plan, const Shape& shape, const TilePlan::Access& access) {
  const auto& declared = shape.arguments[access.tensor].extents;
  return !declared || declared->size() < 2 ||
         std::ranges::includes(nestedSizes(*declared), nestedSizes(extentsOf(plan, access)));
}

bool hasRows(const Shape& shape, uint32_t tensor) {
  const auto& declared = shape.arguments[tensor].extents;
  return declared && std::ranges::count_if(*declared, [](int64_t extent) { return extent > 1; }) > 1;
}

bool isOwnAxis(const TilePlan& plan, const Shape& shape, const TilePlan::Access& access, AxisId axis) {
  const Shape::Argument& declared = shape.arguments[access.tensor];
  for (size_t i = 0; i < declared.strides.size(); ++i) {
    if (access.strides.at(axis) == declared.strides[i] && plan.axes[axis].extent == (*declared.extents)[i]) return true;
  }
  return declared.strides.empty() || !hasRows(shape, access.tensor);
}

}  // namespace rewarp::intent
