#pragma once

#include <cstdint>
#include <vector>

#include "backend/ascendc/model/chip/core.h"

namespace ascend_model {

/// An element on its way through the vector unit. Computing with an undefined one is harmless, and is what a kernel
/// does with the tail of a repeat; it is a trap only once it can change a result.
struct Lane {
  uint64_t bits = 0;
  uint64_t unknown = 0;
  bool isPadding = false;

  /// Makes all of this undefined if any of `source` is.
  void dependOn(const Lane& source) {
    if (source.unknown == 0) return;
    unknown = ~uint64_t{0};
    isPadding |= source.isPadding;
  }
};

using Lanes = std::vector<Lane>;
/// Of elements, in bytes from the start of their tensor.
using Offsets = std::vector<int64_t>;

Lanes load(Core& core, const Local& view, int64_t count);
Lanes load(Core& core, const Local& view, const Offsets& offsets);
void store(Core& core, const Local& view, const Lanes& lanes);
void store(Core& core, const Local& view, const Offsets& offsets, const Lanes& lanes);

/// `use` completes "it ...".
void requireKnown(const Lanes& lanes, const char* use);

/// The indices, in one repeat of `width` elements, that the mask lets through.
std::vector<int64_t> activeElements(const Mask& mask, int64_t width);
Offsets offsetsInRepeat(Type type, const std::vector<int64_t>& elements, int64_t repeat, const Strides& strides);

bool overlap(const Local& first, int64_t firstBytes, const Local& second, int64_t secondBytes);
/// Traps if these overlap at all. `what` completes "the destination overlaps ...".
void requireApart(const Local& to, int64_t toBytes, const Local& from, int64_t fromBytes, const char* what);
/// Traps unless they are apart, or start together with a destination that is no longer.
void requireApartOrSame(const Local& to, int64_t toBytes, const Local& from, int64_t fromBytes);

}  // namespace ascend_model
