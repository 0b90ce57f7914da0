#include "intent/affine/algebra.h"

#include <algorithm>
#include <iterator>
#include <span>

#include "support/diagnostic.h"

namespace rewarp::intent::affine {
namespace {

bool isIndexed(const Size::Monomial& monomial) { return !monomial.empty() && monomial.back() >= kFirstIndex; }

/// The term of the highest degree, in an order that multiplication keeps.
std::pair<Size::Monomial, int64_t> leadingTerm(const Size& size) {
  return *std::ranges::max_element(size.terms(), {}, [](const auto& term) { return term.first.size(); });
}

}  // namespace

void giveUp(std::string reason) {
  throw Error(Failure::Unsupported, Diagnostic{.code = "unsupported_plan", .message = std::move(reason)});
}

std::map<uint32_t, Size> slopesOf(const Size& size) {
  std::map<uint32_t, Size> slopes;
  for (const auto& [monomial, coefficient] : size.terms()) {
    if (isIndexed(monomial)) slopes[monomial.back()].add({monomial.begin(), monomial.end() - 1}, coefficient);
  }
  return slopes;
}

Size slopeOf(const Size& size, uint32_t index) { return slopesOf(size)[index]; }

Size interceptOf(const Size& size) {
  Size intercept;
  for (const auto& [monomial, coefficient] : size.terms()) {
    if (!isIndexed(monomial)) intercept.add(monomial, coefficient);
  }
  return intercept;
}

bool hasIndex(const Size& size) {
  return std::ranges::any_of(size.terms(), [](const auto& term) { return isIndexed(term.first); });
}

Size substitute(const Size& size, uint32_t variable, const Size& replacement) {
  Size result;
  for (const auto& [monomial, coefficient] : size.terms()) {
    Size::Monomial others = monomial;
    size_t power = std::erase(others, variable);
    Size term;
    term.add(others, coefficient);
    for (; power != 0; --power) term = term * replacement;
    result = std::move(result) + term;
  }
  return result;
}

Division divide(Size dividend, const Size& divisor) {
  if (divisor == 0) return {0, dividend};
  const auto [head, scale] = leadingTerm(divisor);
  Division result;
  while (dividend != 0) {
    const auto [monomial, coefficient] = leadingTerm(dividend);
    Size term;
    if (std::ranges::includes(monomial, head) && coefficient != INT64_MIN && coefficient % scale == 0) {
      Size::Monomial rest;
      std::ranges::set_difference(monomial, head, std::back_inserter(rest));
      term.add(rest, coefficient / scale);
      result.quotient = result.quotient + term;
      dividend = dividend - term * divisor;
    } else {
      term.add(monomial, coefficient);
      result.remainder = result.remainder + term;
      dividend = dividend - term;
    }
  }
  return result;
}

std::optional<Size> divideExactly(const Size& dividend, const Size& divisor) {
  const auto [quotient, remainder] = divide(dividend, divisor);
  return remainder == 0 && divisor != 0 ? std::optional(quotient) : std::nullopt;
}

}  // namespace rewarp::intent::affine
