#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace rewarp::intent {

/// A polynomial with integer coefficients in the variables of a launch, which Shape::values numbers. An extent, a
/// stride or an offset is a constant in a plan for one shape, and a Size in a plan for all.
class Size {
 public:
  using Monomial = std::vector<uint32_t>;  ///< Variables, in increasing order. Empty for the constant term.

  Size(int64_t constant = 0);
  static Size variable(uint32_t index);

  void add(const Monomial& monomial, int64_t coefficient);
  friend Size operator+(Size a, const Size& b);
  friend Size operator-(const Size& a, const Size& b) { return a + b * -1; }
  friend Size operator*(const Size& a, const Size& b);
  auto operator<=>(const Size&) const = default;

  /// No coefficient is zero.
  const std::map<Monomial, int64_t>& terms() const { return terms_; }
  std::optional<int64_t> constant() const;
  /// None if it does not fit, or has a variable that `values` lacks.
  std::optional<int64_t> at(std::span<const int64_t> values) const;

 private:
  std::map<Monomial, int64_t> terms_;
};

/// Such as "rows * cols - 1", given the name of each variable.
std::string print(const Size& size, std::span<const std::string> names);

}  // namespace rewarp::intent
