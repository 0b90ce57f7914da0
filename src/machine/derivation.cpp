#include "machine/derivation.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "support/diagnostic.h"

namespace rewarp::machine {
namespace {

Term infix(uint64_t value, const Term& left, std::string_view sign, const Term& right, int precedence) {
  const auto join = [&](std::string Term::* text) {
    return (left.precedence < precedence ? "(" + left.*text + ")" : left.*text) + std::string(sign) +
           (right.precedence <= precedence ? "(" + right.*text + ")" : right.*text);
  };
  Term result(value);
  result.formula = join(&Term::formula);
  result.numbers = join(&Term::numbers);
  result.precedence = precedence;
  return result;
}

Term call(uint64_t value, std::string_view function, std::initializer_list<const Term*> arguments) {
  const auto join = [&](std::string Term::* text) {
    std::string list;
    for (const Term* argument : arguments) list += (list.empty() ? "" : ", ") + argument->*text;
    return fmt::format("{}({})", function, list);
  };
  Term result(value);
  result.formula = join(&Term::formula);
  result.numbers = join(&Term::numbers);
  return result;
}

uint64_t quotient(const Term& dividend, const Term& divisor) {
  if (divisor.value == 0) internalError(fmt::format("a formula divides by {}, which is 0", divisor.formula));
  return dividend.value / divisor.value;
}

}  // namespace

Term::Term(uint64_t constant) : Term(std::to_string(constant), constant) {}

Term::Term(std::string_view name, uint64_t value) : value(value), formula(name), numbers(std::to_string(value)) {}

Term termOf(const MachineShape& shape, Quantity MachineShape::* field) {
  const std::span<const Field> fields = fieldsOf(shape.kind);
  const auto found = std::ranges::find(fields, field, &Field::member);
  if (found == fields.end()) internalError(fmt::format("a formula uses a field that no {} has", nameOf(shape.kind)));
  if (shape.*field) return {found->name, (shape.*field).value};
  throw Error(Failure::Unsupported,
              Diagnostic{.code = "missing_field",
                         .message = fmt::format("the shape of {} has no `{}`", shape.deviceName, found->name),
                         .suggestedFix = "save it with `rewarp shape contribute -o FILE`, and add the field there"});
}

Term operator+(const Term& left, const Term& right) {
  return infix(left.value + std::min(right.value, UINT64_MAX - left.value), left, " + ", right, 1);
}

Term operator-(const Term& left, const Term& right) {
  return infix(left.value - std::min(left.value, right.value), left, " - ", right, 1);
}

Term operator*(const Term& left, const Term& right) {
  uint64_t product = 0;
  if (__builtin_mul_overflow(left.value, right.value, &product)) product = UINT64_MAX;
  return infix(product, left, " * ", right, 2);
}

Term operator/(const Term& left, const Term& right) { return infix(quotient(left, right), left, " / ", right, 2); }

Term min(const Term& left, const Term& right) {
  return call(std::min(left.value, right.value), "min", {&left, &right});
}

Term max(const Term& left, const Term& right) {
  return call(std::max(left.value, right.value), "max", {&left, &right});
}

Term clamp(const Term& term, const Term& least, const Term& most) {
  return call(std::max(least.value, std::min(term.value, most.value)), "clamp", {&term, &least, &most});
}

Term roundDown(const Term& term, const Term& unit) {
  return call(quotient(term, unit) * unit.value, "round_down", {&term, &unit});
}

Term floorPow2(const Term& term) { return call(std::bit_floor(term.value), "floor_pow2", {&term}); }

Term sqrt(const Term& term) {
  return call(static_cast<uint64_t>(std::sqrt(static_cast<long double>(term.value))), "sqrt", {&term});
}

Term Derivation::define(std::string_view name, const Term& term) {
  parameters.push_back({std::string(name), {term.value}, term.formula, term.numbers});
  return {name, term.value};
}

uint64_t Derivation::valueOf(std::string_view name, size_t index) const {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  if (found == parameters.end()) internalError(fmt::format("the parameter {} is not derived", name));
  return found->values.at(index);
}

}  // namespace rewarp::machine
