#include "intent/affine/indices.h"

#include <algorithm>

namespace rewarp::intent::affine {
namespace {

using Kind = Indices::Index::Kind;

constexpr uint32_t kMaxBounds = 20000;
constexpr std::string_view kToBound = "to bound an index";

}  // namespace

Indices::Indices(Premises& premises) : premises_(premises) {
  for (uint32_t i = 0; i < kPositions; ++i) indices_.push_back({Kind::Position, premises.geometry(i)});
}

uint32_t Indices::addCounter() {
  indices_.push_back({Kind::Counter});
  return kFirstIndex + indices_.size() - 1;
}

Size Indices::quotient(const Size& dividend, const Size& divisor) {
  if (hasIndex(divisor)) giveUp("a divisor differs between threads");
  if (!hasIndex(dividend)) return premises_.quotient(dividend, divisor);
  premises_.require(divisor - 1, "to divide");
  const Index wanted{Kind::Quotient, dividend, divisor};
  const size_t position = std::ranges::find(indices_, wanted) - indices_.begin();
  if (position == indices_.size()) indices_.push_back(wanted);
  return Size::variable(kFirstIndex + position);
}

bool Indices::dependsOn(const Size& size, uint32_t index) const {
  return std::ranges::any_of(slopesOf(size), [&](const auto& entry) {
    return entry.first == index || dependsOn((*this)[entry.first].size, index);
  });
}

Size Indices::withoutQuotient(const Size& constraint) const {
  const std::map<uint32_t, Size> slopes = slopesOf(constraint);
  if (slopes.size() != 1) return constraint;
  const auto& [kind, dividend, divisor] = (*this)[slopes.begin()->first];
  const Size& slope = slopes.begin()->second;
  if (kind != Kind::Quotient || (slope != 1 && slope != -1)) return constraint;
  const Size scaled = interceptOf(constraint) * divisor;
  return withoutQuotient(slope == 1 ? dividend + scaled : scaled + divisor - 1 - dividend);
}

Size Indices::upper(const Size& size, const Path& path) {
  Path remainders;
  for (const auto& [index, slope] : slopesOf(size)) {
    const Index& info = (*this)[index];
    const Size remainder = info.size - info.step * Size::variable(index);
    if (info.kind == Kind::Quotient) remainders.insert(remainders.end(), {remainder, info.step - 1 - remainder});
  }
  // The order of the facts matters: a remainder is bounded by its divisor, or as part of a sum that the path bounds.
  const Path backwards(path.rbegin(), path.rend());
  std::vector<Size> bounds{raise(raise(size, remainders, path), path, path)};
  if (!remainders.empty()) bounds.push_back(raise(raise(size, path, path), remainders, path));
  if (path.size() > 1) bounds.push_back(raise(size, backwards, path));
  const auto cost = [&](const Size& bound) { return std::pair(estimate(bound, path), slopesOf(bound).size()); };
  const Size best = std::ranges::min(bounds, {}, cost);
  return upperInBox(best, path);
}

/// Adding a multiple of a fact can only raise a Size, and the right multiple cancels some of its indices.
Size Indices::raise(Size size, Path facts, const Path& path) {
  for (; !facts.empty() && hasIndex(size); facts.pop_back()) {
    const Size fact = premises_.tighten(facts.back());
    std::optional<Size> best;
    std::optional<int64_t> least;
    for (const auto& [index, slope] : slopesOf(fact)) {
      const std::optional<Size> multiple = divideExactly(slopeOf(size, index), slope * -1);
      if (!multiple || multiple == best || premises_.valueOf(*multiple) <= 0) continue;
      if (!least) least = estimate(size, path);
      const int64_t bound = estimate(size + *multiple * fact, path);
      if (bound > *least) continue;
      best = multiple;
      least = bound;
    }
    if (!best) continue;
    premises_.require(*best, kToBound);
    size = size + *best * fact;
  }
  return size;
}

int64_t Indices::estimate(const Size& size, const Path& path) {
  const size_t mark = premises_.mark();
  const int64_t bound = premises_.valueOf(upperInBox(size, path));
  premises_.rollBack(mark);
  return bound;
}

Size Indices::upperInBox(const Size& size, const Path& path) {
  if (++bounds_ > kMaxBounds) giveUp("the indices are too intricate");
  Size bound = interceptOf(size);
  for (const auto& [index, slope] : slopesOf(size)) {
    const int64_t value = premises_.valueOf(slope);
    const bool rises = value > 0 || (value == 0 && slope.terms().rbegin()->second > 0);
    premises_.require(rises ? slope : slope * -1, kToBound);
    if (rises) bound = bound + slope * highest(index, path);
  }
  return bound;
}

Size Indices::highest(uint32_t index, Path path) {
  const Index& info = (*this)[index];
  if (info.kind == Kind::Position) return info.size - 1;
  std::erase_if(path, [&](const Size& fact) { return dependsOn(fact, index); });
  Size last = premises_.quotient(upper(info.size, path), info.step);
  if (info.kind == Kind::Quotient) return last;
  // A counter also has the value that fails the loop's test, which may be its first.
  premises_.require(last + 1, kToBound);
  return last + 1;
}

}  // namespace rewarp::intent::affine
