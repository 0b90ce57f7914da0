#pragma once

#include <cstdint>

namespace rewarp::substitute {

/// Turns each x into exp(scale x - m), where m is the greatest scale x, and returns their sum.
float exponentiate(float* row, int64_t count, float scale);

}  // namespace rewarp::substitute
