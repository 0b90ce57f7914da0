#include "intent/trace/box.h"

#include <algorithm>
#include <limits>

#include "intent/trace/effort.h"
#include "support/diagnostic.h"

namespace rewarp::intent {

SlopeId Slopes::intern(const Triple& slope) {
  if (!slopes_.empty() && slopes_[latest_] == slope) return latest_;
  if (slopes_.size() == std::numeric_limits<SlopeId>::max()) {
    throw GiveUp("the indices depend on the block in too many ways");
  }
  const auto [entry, isNew] = ids_.try_emplace(slope, slopes_.size());
  if (isNew) slopes_.push_back(slope);
  return latest_ = entry->second;
}

Span spanOf(const Triple& slope, const Triple& extent) {
  Span span;
  for (int axis = 0; axis < 3; ++axis)
    (slope[axis] < 0 ? span.low : span.high) += Wide{slope[axis]} * (extent[axis] - 1);
  return span;
}

Triple Box::live(SlopeId id) const {
  Triple slope = slopes_[id];
  for (int axis = 0; axis < 3; ++axis) slope[axis] = extent_[axis] == 1 ? 0 : slope[axis];
  return slope;
}

void Box::confine(Wide value, const Triple& slope, Wide low, Wide high) {
  const auto steepness = [&](int axis) { return slope[axis] < 0 ? -Wide{slope[axis]} : Wide{slope[axis]}; };
  while (true) {
    const Span span = spanOf(slope, extent_);
    const Wide above = value + span.high - high;
    const Wide below = low - value - span.low;
    if (above <= 0 && below <= 0) return;

    // The steepest axis goes first, which keeps whole rows of blocks together.
    int chosen = -1;
    for (int axis = 0; axis < 3; ++axis) {
      const bool offends = extent_[axis] > 1 && (above > 0 ? slope[axis] > 0 : slope[axis] < 0);
      if (offends && (chosen < 0 || steepness(axis) > steepness(chosen))) chosen = axis;
    }
    if (chosen < 0) internalError("a value starts outside the range that is to confine it");
    const Wide cut = ((above > 0 ? above : below) + steepness(chosen) - 1) / steepness(chosen);
    extent_[chosen] = static_cast<int64_t>(std::max<Wide>(1, extent_[chosen] - cut));
  }
}

void Box::pinUnlessMultiple(SlopeId slope, int64_t step) {
  for (int axis = 0; axis < 3; ++axis) {
    if (slopes_[slope][axis] % step != 0) extent_[axis] = 1;
  }
}

void Box::pinDifference(SlopeId a, SlopeId b) {
  for (int axis = 0; axis < 3; ++axis) {
    if (slopes_[a][axis] != slopes_[b][axis]) extent_[axis] = 1;
  }
}

}  // namespace rewarp::intent
