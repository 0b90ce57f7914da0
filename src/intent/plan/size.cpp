#include "intent/plan/size.h"

#include <algorithm>
#include <iterator>

#include "support/diagnostic.h"

namespace rewarp::intent {
namespace {

void requireFit(bool overflowed) {
  if (overflowed) {
    throw Error(Failure::BadInput, Diagnostic{.code = "invalid_plan", .message = "a size does not fit in 64 bits"});
  }
}

}  // namespace

Size::Size(int64_t constant) { add({}, constant); }

Size Size::variable(uint32_t index) {
  Size size;
  size.add({index}, 1);
  return size;
}

void Size::add(const Monomial& monomial, int64_t coefficient) {
  int64_t& sum = terms_[monomial];
  requireFit(__builtin_add_overflow(sum, coefficient, &sum));
  if (sum == 0) terms_.erase(monomial);
}

Size operator+(Size a, const Size& b) {
  for (const auto& [monomial, coefficient] : b.terms_) a.add(monomial, coefficient);
  return a;
}

Size operator*(const Size& a, const Size& b) {
  Size product;
  for (const auto& [left, x] : a.terms_) {
    for (const auto& [right, y] : b.terms_) {
      Size::Monomial monomial;
      std::ranges::merge(left, right, std::back_inserter(monomial));
      int64_t coefficient = 0;
      requireFit(__builtin_mul_overflow(x, y, &coefficient));
      product.add(monomial, coefficient);
    }
  }
  return product;
}

std::optional<int64_t> Size::constant() const {
  if (terms_.empty()) return 0;
  if (terms_.size() == 1 && terms_.begin()->first.empty()) return terms_.begin()->second;
  return std::nullopt;
}

std::optional<int64_t> Size::at(std::span<const int64_t> values) const {
  int64_t sum = 0;
  for (const auto& [monomial, coefficient] : terms_) {
    int64_t term = coefficient;
    for (const uint32_t variable : monomial) {
      if (variable >= values.size() || __builtin_mul_overflow(term, values[variable], &term)) return std::nullopt;
    }
    if (__builtin_add_overflow(sum, term, &sum)) return std::nullopt;
  }
  return sum;
}

std::string print(const Size& size, std::span<const std::string> names) {
  std::vector<std::pair<Size::Monomial, int64_t>> terms(size.terms().begin(), size.terms().end());
  std::ranges::sort(terms, {},
                    [](const auto& term) { return std::tuple(term.second < 0, term.first.empty(), term.first); });
  std::string text;
  for (const auto& [monomial, coefficient] : terms) {
    const std::string digits = std::to_string(coefficient).substr(coefficient < 0 ? 1 : 0);
    std::string product = digits == "1" && !monomial.empty() ? "" : digits;
    for (const uint32_t variable : monomial) product += (product.empty() ? "" : " * ") + names[variable];
    if (!text.empty()) text += coefficient < 0 ? " - " : " + ";
    if (text.empty() && coefficient < 0) text = "-";
    text += product;
  }
  return text.empty() ? "0" : text;
}

}  // namespace rewarp::intent
