#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

namespace rewarp::library {

/// Calls `work` for each index below `count`. Workers help where that pays, given that a call takes about `cost`
/// arithmetic operations. They number REWARP_THREADS, and sleep when idle.
void forEach(int64_t count, double cost, const std::function<void(int64_t)>& work);

/// Calls `work(first, count)` for slices of `length` elements that cost `cost` each.
template <class SliceWork>
void forEachSlice(int64_t length, int64_t slice, double cost, const SliceWork& work) {
  forEach((length + slice - 1) / slice, std::min(length, slice) * cost,
          [&](int64_t i) { work(i * slice, std::min(slice, length - i * slice)); });
}

}  // namespace rewarp::library
