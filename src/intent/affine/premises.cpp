#include "intent/affine/premises.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "intent/plan/guard.h"

namespace rewarp::intent::affine {
namespace {

using enum Guard::Condition::Kind;
using Wide = __int128;

/// No variable is larger, and no constant makes up for it.
constexpr Wide kHuge = Wide{1} << 63;

struct Range {
  Wide low = -kHuge;
  Wide high = kHuge;
};

Wide magnitudeOf(const Size::Monomial& monomial, Wide coefficient, const std::vector<Range>& ranges) {
  Wide magnitude = coefficient < 0 ? -coefficient : coefficient;
  for (const uint32_t variable : monomial) {
    magnitude = std::min(kHuge, magnitude * std::max(-ranges[variable].low, ranges[variable].high));
  }
  return magnitude;
}

/// Whether `size` is not negative anywhere in the ranges. Counting each positive variable from its least value shows
/// that `a * b - a` is not.
bool isEvident(Size size, std::vector<Range> ranges) {
  Size::Monomial present;
  for (const auto& [monomial, coefficient] : size.terms())
    present.insert(present.end(), monomial.begin(), monomial.end());
  for (const uint32_t variable : present) {
    Range& range = ranges[variable];
    if (range.low <= 0 || range.low > UINT16_MAX) continue;
    size = substitute(size, variable, Size::variable(variable) + static_cast<int64_t>(range.low));
    range = {0, range.high - range.low};
  }
  Wide least = 0;
  for (const auto& [monomial, coefficient] : size.terms()) {
    if (monomial.empty()) {
      least += coefficient;
    } else if (coefficient < 0 || std::ranges::any_of(monomial, [&](uint32_t v) { return ranges[v].low < 0; })) {
      least -= magnitudeOf(monomial, coefficient, ranges);
    }
  }
  return least >= 0;
}

/// What the types of the parameters and the limits of a launch allow, narrowed by those facts that have one variable.
std::vector<Range> rangesOf(const TilePlan& plan, const std::vector<Size>& facts) {
  std::vector<Range> ranges;
  for (const auto& [name, type, isTensor] : plan.parameters) {
    const Wide half = isTensor ? kHuge : Wide{1} << (bitWidth(type) - 1);
    ranges.push_back({-half, half - 1});
  }
  ranges.insert(ranges.end(), {{1, INT32_MAX}, {1, UINT16_MAX}, {1, UINT16_MAX}, {1, 1024}, {1, 1024}, {1, 64}, {}});
  for (const Size& fact : facts) {
    if (fact.terms().empty()) continue;
    const auto& [monomial, coefficient] = *fact.terms().rbegin();
    if (monomial.size() != 1 || monomial[0] >= ranges.size()) continue;
    const std::optional<int64_t> rest = (fact - Size::variable(monomial[0]) * coefficient).constant();
    Range& range = ranges[monomial[0]];
    if (rest && coefficient == 1) range.low = std::max(range.low, -Wide{*rest});
    if (rest && coefficient == -1) range.high = std::min<Wide>(range.high, *rest);
  }
  for (const auto& [dividend, divisor] : plan.quotients) {
    Wide most = 0;
    for (const auto& [monomial, coefficient] : dividend.terms()) most += magnitudeOf(monomial, coefficient, ranges);
    most = most >= kHuge ? kHuge : most / divisor.constant().value_or(1) + 1;
    ranges.push_back({isEvident(dividend, ranges) ? 0 : -most, most});
  }
  return ranges;
}

template <typename Visit>
void forEachSize(Theorem& theorem, const Visit& visit) {
  const auto visitAccess = [&](TilePlan::Access& access) {
    visit(access.offset);
    for (auto& [axis, stride] : access.strides) visit(stride);
  };
  for (TilePlan::Axis& axis : theorem.plan.axes) visit(axis.extent);
  for (TilePlan::Node& node : theorem.plan.nodes) visitAccess(node.access);
  for (TilePlan::Output& output : theorem.plan.outputs) visitAccess(output.access);
  for (Guard::Condition& condition : theorem.guard.conditions) visit(condition.size);
  for (Guard::Reach& reach : theorem.guard.reaches) visit(reach.end);
  for (TilePlan::Quotient& quotient : theorem.plan.quotients) {
    visit(quotient.dividend);
    visit(quotient.divisor);
  }
}

}  // namespace

Premises::Premises(const ir::Kernel& kernel, const Shape& example)
    : location(kernel.location), plan_{planParameters(kernel, example)}, values_(example.values(kernel)) {}

int64_t Premises::valueOf(const Size& size) const {
  const std::optional<int64_t> value = size.at(values_);
  if (!value) giveUp("a size overflows");
  return *value;
}

void Premises::add(const Guard::Condition& condition, std::string_view purpose) {
  const std::optional<int64_t> constant = condition.size.constant();
  if (constant == 0 || (constant > 0 && condition.kind == NotNegative)) return;
  if (std::ranges::count(premises_, condition, &Premise::condition) == 0)
    premises_.push_back({condition, purpose, location});
}

void Premises::require(const Size& size, std::string_view purpose) { add({size, NotNegative}, purpose); }

void Premises::requireZero(const Size& size, std::string_view purpose) {
  const bool isBackwards = size != 0 && size.terms().rbegin()->second < 0;
  add({isBackwards ? size * -1 : size, Zero}, purpose);
}

bool Premises::choose(const Size& size) {
  const bool holds = valueOf(size) >= 0;
  require(holds ? size : -1 - size, "to take the same path");
  return holds;
}

bool Premises::isImplied(const Size& size) const { return valueOf(size) >= 0 && follows(size, nullptr); }

bool Premises::follows(const Size& size, const Premise* without) const {
  std::vector<Size> facts;
  for (const Premise& premise : premises_) {
    if (&premise == without) continue;
    facts.push_back(premise.condition.size);
    if (premise.condition.kind == Zero) facts.push_back(premise.condition.size * -1);
  }
  uint32_t variable = parameters().size() + kQuotientVariable;
  for (const auto& [dividend, divisor] : plan_.quotients) {
    const Size remainder = dividend - divisor * Size::variable(variable++);
    if (divisor.constant()) facts.insert(facts.end(), {remainder, divisor - 1 - remainder});
  }
  const std::vector<Range> ranges = rangesOf(plan_, facts);
  return isEvident(size, ranges) || std::ranges::any_of(facts, [&](const Size& fact) {
           // Looking at the example first spares the algebra, and keeps it from overflowing.
           const Wide slack = Wide{valueOf(size)} - fact.at(values_).value_or(INT64_MAX);
           if (slack < 0 || slack >= kHuge / 2) return false;
           const std::optional<int64_t> multiple = divide(size, fact).quotient.constant();
           return isEvident(size - fact, ranges) || (multiple > 1 && isEvident(size - fact * *multiple, ranges));
         });
}

Size Premises::quotient(const Size& dividend, const Size& divisor) {
  require(divisor - 1, "to divide");
  if (valueOf(divisor) <= 0) giveUp("a divisor is not positive");
  auto [whole, rest] = divide(dividend, divisor);
  if (rest == -1) return whole - 1;
  if (const std::optional<int64_t> step = divisor.constant()) {
    // One spelling for each value lets the tail of n / 4 vectors be seen to start where they end.
    if (!rest.constant() && rest.terms().rbegin()->second < 0) return whole - quotient(divisor - 1 - rest, divisor);
    const int64_t constant = rest.terms().contains({}) ? rest.terms().at({}) : 0;
    const int64_t carried = constant / *step - (constant % *step < 0 ? 1 : 0);
    whole = whole + carried;
    rest = rest - divisor * carried;
    if (rest.constant()) return whole;
  }
  if (rest == 0) return whole;
  const TilePlan::Quotient wanted{rest, divisor};
  const size_t position = std::ranges::find(plan_.quotients, wanted) - plan_.quotients.begin();
  if (position == plan_.quotients.size()) {
    const std::optional<std::vector<int64_t>> extended = withQuotients({.quotients = {wanted}}, values_);
    if (!extended) giveUp("a size overflows");
    plan_.quotients.push_back(wanted);
    values_ = *extended;
  }
  return whole + Size::variable(parameters().size() + kQuotientVariable + position);
}

Size Premises::exactQuotient(const Size& dividend, const Size& divisor, std::string_view purpose) {
  Size result = quotient(dividend, divisor);
  requireZero(dividend - result * divisor, purpose);
  return result;
}

Size Premises::tighten(const Size& constraint) {
  const Size intercept = interceptOf(constraint);
  const Size indexed = constraint - intercept;
  int64_t factor = 0;
  for (const auto& [monomial, coefficient] : indexed.terms())
    factor = coefficient == INT64_MIN ? 1 : std::gcd(factor, coefficient);
  return factor <= 1 ? constraint : divide(indexed, factor).quotient + quotient(intercept, factor);
}

void Premises::conclude(Theorem& theorem) {
  for (const auto& [condition, purpose, where] : premises_) {
    location = where;
    const int64_t value = valueOf(condition.size);
    if (value == 0 || (value > 0 && condition.kind == NotNegative)) continue;
    if (condition.size.constant()) giveUp(fmt::format("the proof finds no way {}", purpose));
    giveUp(fmt::format("the proof needs {} {}", print(condition, variableNames(plan_)), purpose));
  }
  // The simplest conditions are the last to be tried, and so those that stay.
  std::ranges::sort(premises_, {}, [](const Premise& premise) {
    return std::tuple(premise.condition.size.terms().size(), premise.condition.size, premise.condition.kind);
  });
  for (size_t i = premises_.size(); i-- > 0;) {
    const auto& [size, kind] = premises_[i].condition;
    if (kind == NotNegative && follows(size, &premises_[i]))
      premises_.erase(premises_.begin() + static_cast<ptrdiff_t>(i));
  }
  for (const Premise& premise : premises_) theorem.guard.conditions.push_back(premise.condition);
  keepUsedQuotients(theorem);
}

void Premises::keepUsedQuotients(Theorem& theorem) const {
  const uint32_t first = parameters().size() + kQuotientVariable;
  std::vector<TilePlan::Quotient>& quotients = theorem.plan.quotients;
  quotients = plan_.quotients;
  for (uint32_t i = quotients.size(); i-- > 0;) {
    bool isUsed = false;
    forEachSize(theorem, [&](const Size& size) { isUsed = isUsed || substitute(size, first + i, 0) != size; });
    if (isUsed) continue;
    quotients.erase(quotients.begin() + i);
    for (uint32_t later = first + i; later < first + quotients.size(); ++later) {
      forEachSize(theorem, [&](Size& size) { size = substitute(size, later + 1, Size::variable(later)); });
    }
  }
}

}  // namespace rewarp::intent::affine
