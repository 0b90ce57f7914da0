#include "port/spec/spec.h"

#include <fmt/core.h>

#include <algorithm>

namespace rewarp::port {
namespace {

template <typename Named>
std::optional<size_t> indexOf(const std::vector<Named>& items, std::string_view name) {
  const auto found = std::ranges::find(items, name, &Named::name);
  if (found == items.end()) return std::nullopt;
  return found - items.begin();
}

Dim3 evaluateExtents(const std::vector<Expression>& extents, const SymbolValues& values) {
  const auto extent = [&](size_t axis) -> uint32_t {
    return axis < extents.size() ? extents[axis].evaluateInteger(values, 0, UINT32_MAX) : 1;
  };
  return {extent(0), extent(1), extent(2)};
}

/// Appends the symbols that `expression` depends on, directly or not, and that `found` lacks.
void collectSymbols(const Spec& spec, const Expression& expression, std::vector<size_t>& found) {
  for (const size_t symbol : expression.symbols()) {
    if (std::ranges::count(found, symbol) != 0) continue;
    found.push_back(symbol);
    if (const auto& definition = spec.symbols[symbol].definition) collectSymbols(spec, *definition, found);
  }
}

}  // namespace

Geometry LaunchSpec::evaluate(const SymbolValues& values) const {
  if (!isComplete()) origin.fail("missing_launch", "the spec must give `grid` and `block`");
  return {evaluateExtents(grid, values), evaluateExtents(block, values),
          static_cast<uint32_t>(sharedMemory ? sharedMemory->evaluateInteger(values, 0, UINT32_MAX) : 0)};
}

std::string_view nameOf(Access access) {
  return access == Access::Read ? "read" : access == Access::Write ? "write" : "read_write";
}

std::optional<size_t> Spec::findSymbol(std::string_view name) const { return indexOf(symbols, name); }

std::optional<size_t> Spec::findTensor(std::string_view name) const { return indexOf(tensors, name); }

size_t Spec::declareSymbol(std::string_view name, const Origin& origin) {
  const size_t index = findSymbol(name).value_or(symbols.size());
  if (index == symbols.size()) symbols.push_back({.name = std::string(name), .origin = origin});
  symbols[index].unclaimed = false;
  return index;
}

Expression Spec::parseExpression(std::string_view text, const Origin& origin) {
  return Expression::parse(text, origin, [&](std::string_view name) { return declareSymbol(name, origin); });
}

void Spec::set(std::string_view assignment) {
  const Origin origin{.key = fmt::format("--set {}", assignment)};
  const size_t equals = assignment.find('=');
  std::string name(assignment.substr(0, equals));
  std::erase(name, ' ');
  if (equals == std::string_view::npos || !isIdentifier(name)) origin.fail("bad_usage", "expected NAME=VALUE");

  const Expression definition = Expression::parse(assignment.substr(equals + 1), origin, [&](std::string_view used) {
    if (!findSymbol(used)) origin.fail("bad_value", fmt::format("`{}` is neither a number nor a symbol", used));
    return declareSymbol(used, origin);
  });
  if (!findSymbol(name)) symbols.push_back({.name = name, .unclaimed = true});
  const size_t index = *findSymbol(name);
  symbols[index].definition = definition;
  symbols[index].origin = origin;
  requireNoCycle(index);
}

SymbolValues Spec::values(SymbolValues given) const {
  given.resize(symbols.size());
  for (bool progress = true; progress;) {
    progress = false;
    for (size_t i = 0; i < symbols.size(); ++i) {
      const std::optional<Expression>& definition = symbols[i].definition;
      if (given[i] || !definition || !definition->isKnown(given)) continue;
      given[i] = definition->evaluate(given);
      progress = true;
    }
  }
  return given;
}

void Spec::requireNoDivision(const Expression& expression) const {
  const auto check = [](const Expression& part) {
    if (!part.divides()) return;
    part.origin().fail("bad_value",
                       fmt::format("`{}` divides integers and rounds down, but is used as a float", part.text()),
                       "write the number itself, such as 0.125");
  };
  check(expression);
  std::vector<size_t> used;
  collectSymbols(*this, expression, used);
  for (const size_t symbol : used) {
    if (symbols[symbol].definition) check(*symbols[symbol].definition);
  }
}

void Spec::requireNoCycle(size_t symbol) const {
  if (!symbols[symbol].definition) return;
  std::vector<size_t> used;
  collectSymbols(*this, *symbols[symbol].definition, used);
  if (std::ranges::count(used, symbol) != 0) {
    symbols[symbol].origin.fail("bad_value", fmt::format("`{}` is defined in terms of itself", symbols[symbol].name));
  }
}

std::vector<size_t> Spec::shapeSymbols() const {
  std::vector<size_t> found;
  for (const TensorSpec& tensor : tensors) {
    if (!tensor.shape) continue;
    for (const Expression& extent : *tensor.shape) collectSymbols(*this, extent, found);
  }
  std::erase_if(found, [&](size_t i) { return symbols[i].definition && !symbols[i].definition->symbols().empty(); });
  return found;
}

}  // namespace rewarp::port
