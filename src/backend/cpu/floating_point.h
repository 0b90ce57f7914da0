#pragma once

#include <cfenv>

namespace rewarp::cpu {

/// Rounding to nearest, subnormals and no traps, whatever the host has set: a library built with -ffast-math flushes
/// subnormals for the whole process.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    fegetmode(&saved_);
    fesetmode(FE_DFL_MODE);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() { fesetmode(&saved_); }

 private:
  femode_t saved_{};
};

}  // namespace rewarp::cpu
