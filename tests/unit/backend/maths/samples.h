#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <random>
#include <type_traits>
#include <vector>

namespace rewarp::maths {

template <typename T>
using BitsOf = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

/// How many numbers apart, with the two zeros one apart. Any NaN equals any other, and is far from all else.
template <typename T>
uint64_t distance(T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b) ? 0 : UINT64_MAX;
  const uint64_t x = std::bit_cast<BitsOf<T>>(std::abs(a)), y = std::bit_cast<BitsOf<T>>(std::abs(b));
  return std::signbit(a) != std::signbit(b) ? x + y + 1 : std::max(x, y) - std::min(x, y);
}

template <typename T>
std::vector<T> edgeValues() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values{Limits::quiet_NaN()};
  for (const T value : std::initializer_list<T>{0, 0.5, 1, 1.5, 2, 3, 1 / Limits::epsilon() + 1, 0x1p63, Limits::min(),
                                                Limits::denorm_min(), Limits::max(), Limits::infinity()}) {
    values.insert(values.end(), {value, -value});
  }
  return values;
}

/// Seeded arguments that favour the places where maths functions go wrong.
template <typename T>
class Samples {
 public:
  explicit Samples(uint64_t seed) : random_(seed) {}

  T one() {
    switch (below(10)) {
      case 0:
      case 1: return anyBits();
      case 2: return unit();
      case 3: return 4 * unit();
      case 4: return 32 * unit();
      case 5: return std::ldexp(unit(), below(50) - 12);
      case 6: return nudge(T(below(97) - 48) / 2);
      case 7:
        return nudge(T(std::floor(std::ldexp(std::abs(unit()), below(33))) * (std::numbers::pi_v<long double> / 2)));
      // Where the exponentials overflow or become subnormal.
      case 8: return unit() * (sizeof(T) == 4 ? 160 : 1100) / T(1 + below(6));
      default: return std::ldexp(unit(), Limits::min_exponent + 2 - below(Limits::digits));
    }
  }

  std::array<T, 2> two() {
    const T x = one();
    switch (below(5)) {
      // A power anywhere in the range of the type.
      case 0: return {std::abs(x), unit() * T(1.2) * Limits::max_exponent / std::log2(std::abs(x))};
      case 1: return {nudge(x * T(below(64)) / 2), x};
      case 2: return {x, x * 4 * unit()};
      default: return {x, one()};
    }
  }

  /// Operands of an fma that cancel, tie or barely touch.
  std::array<T, 3> three() {
    const T x = below(2) == 0 ? one() : shorten(one()), y = below(2) == 0 ? one() : shorten(one());
    switch (below(4)) {
      case 0: return {x, y, nudge(-x * y)};
      case 1: return {x, y, std::ldexp(shorten(x * y * unit()), below(6 * Limits::digits) - 3 * Limits::digits)};
      case 2: return {x, y, std::ldexp(x * y * unit(), below(2 * Limits::digits) - Limits::digits)};
      default: return {x, y, one()};
    }
  }

 private:
  using Limits = std::numeric_limits<T>;

  int below(int limit) { return static_cast<int>(random_() % limit); }
  T anyBits() { return std::bit_cast<T>(static_cast<BitsOf<T>>(random_())); }
  T unit() { return static_cast<T>(static_cast<int64_t>(random_())) * T(0x1p-63); }

  /// Moves by a number of ulps whose logarithm is uniform.
  T nudge(T x) {
    const int64_t steps = static_cast<int64_t>(random_()) >> (63 - below(Limits::digits - 2));
    return std::bit_cast<T>(static_cast<BitsOf<T>>(std::bit_cast<BitsOf<T>>(x) + steps));
  }

  T shorten(T x) { return std::bit_cast<T>(std::bit_cast<BitsOf<T>>(x) & ~BitsOf<T>{0} << below(Limits::digits)); }

  std::mt19937_64 random_;
};

}  // namespace rewarp::maths
