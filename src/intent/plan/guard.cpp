#include "intent/plan/guard.h"

#include <fmt/core.h>

namespace rewarp::intent {
namespace {

constexpr const char* kOverflow = "needs sizes that do not overflow, and positive divisors";

/// The addresses of a reach that is not empty.
struct Span {
  const Guard::Reach* reach;
  uint64_t begin;
  uint64_t end;
};

std::optional<std::string> findOverlap(const std::vector<Span>& spans, const TilePlan& plan) {
  for (const Span& written : spans) {
    if (!written.reach->isWritten) continue;
    for (const Span& other : spans) {
      if (other.reach->tensor == written.reach->tensor || other.end <= written.begin || written.end <= other.begin) {
        continue;
      }
      return fmt::format("needs {} not to overlap {}", plan.parameters[written.reach->tensor].name,
                         plan.parameters[other.reach->tensor].name);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> whyNot(const Guard& guard, const TilePlan& plan, const Shape& shape) {
  if (shape.arguments.size() != plan.parameters.size())
    return fmt::format("needs {} arguments", plan.parameters.size());
  if (shape.grid.count() == 0 || shape.block.count() == 0) return "needs at least one thread";
  const std::optional<std::vector<int64_t>> values = withQuotients(plan, shape.values(plan));
  if (!values) return kOverflow;
  for (const Guard::Condition& condition : guard.conditions) {
    const std::optional<int64_t> value = condition.size.at(*values);
    if (!value) return kOverflow;
    if (*value < 0 || (*value > 0 && condition.kind == Guard::Condition::Kind::Zero)) {
      return "needs " + print(condition, variableNames(plan));
    }
  }

  std::vector<Span> spans;
  spans.reserve(guard.reaches.size());
  for (const Guard::Reach& reach : guard.reaches) {
    const std::optional<int64_t> begin = reach.begin.at(*values);
    const std::optional<int64_t> end = reach.end.at(*values);
    if (!begin || !end) return kOverflow;
    // A reach that is always empty is there for a kernel's test of the address.
    if (*end <= *begin && reach.end != reach.begin) continue;
    const uint64_t address = shape.arguments[reach.tensor].bits;
    const std::optional<uint64_t> bytes = shape.arguments[reach.tensor].bytes;
    const std::string& name = plan.parameters[reach.tensor].name;
    if (address % reach.alignment != 0) return fmt::format("needs {} to be aligned to {} bytes", name, reach.alignment);
    if (*end == *begin) continue;
    if (address == 0) return fmt::format("needs {} not to be null", name);
    if (*begin < 0) return fmt::format("needs {} bytes before {}", -static_cast<uint64_t>(*begin), name);
    if (static_cast<uint64_t>(*end) > bytes.value_or(UINT64_MAX - address)) {
      return fmt::format("needs {} to have {} bytes", name, *end);
    }
    spans.push_back({&reach, address + *begin, address + *end});
  }
  return findOverlap(spans, plan);
}

std::string print(const Guard::Condition& condition, std::span<const std::string> names) {
  Size left;
  for (const auto& [monomial, coefficient] : condition.size.terms()) {
    Size term = std::max<int64_t>(coefficient, 0);
    for (const uint32_t variable : monomial) term = term * Size::variable(variable);
    left = left + term;
  }
  const Size right = left - condition.size;
  const bool isEquation = condition.kind == Guard::Condition::Kind::Zero;
  if (!isEquation && left.constant()) return print(right, names) + " <= " + print(left, names);
  return print(left, names) + (isEquation ? " == " : " >= ") + print(right, names);
}

}  // namespace rewarp::intent
