#pragma once

#include <cstdint>

namespace rewarp::simt {

/// The consecutive threads that one pass of a thread loop runs in lock step, as `threads / lanes` vectors.
/// Both are powers of two. A gang of one thread is scalar code.
struct Gang {
  uint32_t threads = 1;
  uint32_t lanes = 1;

  uint32_t vectors() const { return threads / lanes; }
  bool operator==(const Gang&) const = default;
};

}  // namespace rewarp::simt
