#include "port/call/symbols.h"

#include "port/call/refusal.h"

namespace rewarp::port {

void CallSymbols::takeUnusual(const Signature::Slot& slot, const CallValue& value) {
  using Kind = CallValue::Kind;
  const std::string& kernel = binding_.kernel().name;
  const DataType type = slot.scalar != nullptr ? slot.scalar->type : DataType::Float64;
  const char* expected = slot.scalar == nullptr   ? "a number"
                         : isFloat(type)          ? "float"
                         : type == DataType::Bool ? "boolean"
                                                  : "integer";
  const bool isWhole = value.kind == Kind::Bool || value.kind == Kind::Integer;
  if (!isWhole && !(value.kind == Kind::Float && isFloat(type))) {
    refuseCall("", "kernel {} scalar {} expected {}, got {}", kernel, slot.name, expected, value.typeName);
  }
  const Number number = type == DataType::Bool ? static_cast<Number>(value.number != 0) : value.number;
  if (slot.scalar != nullptr && !slot.scalar->holds(number)) {
    refuseCall("", "kernel {} scalar {} expected {} within the range of {}, got {}", kernel, slot.name, expected,
               nameOf(type), formatNumber(number));
  }
  settle(slot.index, number);
}

// A symbol that the spec gives may let a shape settle another, as `offset` does in `4 * quads + offset`.
void CallSymbols::solve(std::span<const TensorRule> rules) {
  for (int round = 0; round < 2 && !areSettled(); ++round) {
    for (size_t before = SIZE_MAX; before != settled_ && !areSettled();) {
      before = settled_;
      for (const TensorRule& rule : rules) {
        if (const DLTensor* tensor = rule.tensorIn(call_)) solve(rule, *tensor);
      }
    }
    if (areSettled()) return;
    call_.values = binding_.spec().values(std::move(call_.values));
    settled_ = std::ranges::count_if(call_.values, [](const auto& value) { return value.has_value(); });
  }
}

void CallSymbols::solve(const TensorRule& rule, const DLTensor& tensor) {
  for (size_t axis = 0; axis < rule.shape.size() && !areSettled(); ++axis) {
    solve(rule.shape[axis], rule.extentOf(tensor, axis));
    // A stride that never moves an address may be anything.
    if (rule.strides.empty() || tensor.shape[axis] <= 1 || isEmpty(tensor)) continue;
    solve(rule.strides[axis], strideOf(tensor, axis));
  }
}

void CallSymbols::solve(const TensorRule::Extent& extent, int64_t result) {
  if (extent.constant) return;
  if (!extent.symbol) return solve(*extent.expression, result);
  if (!call_.values[*extent.symbol] && result >= 0) settle(*extent.symbol, result);
}

// A symbol that others define is solved through them, so that it never disagrees with its definition.
void CallSymbols::solve(const Expression& expression, int64_t result) {
  for (const size_t symbol : expression.symbols()) {
    if (call_.values[symbol]) continue;
    const std::optional<Expression>& definition = binding_.spec().symbols[symbol].definition;
    const bool isDerived = definition && !definition->symbols().empty();
    if (isDerived && definition->isKnown(call_.values)) {
      settle(symbol, definition->evaluate(call_.values));
    } else if (const std::optional<int64_t> value = expression.solve(symbol, result, call_.values); value >= 0) {
      if (isDerived) return solve(*definition, *value);
      settle(symbol, *value);
    }
  }
}

void CallSymbols::require(size_t symbol) const {
  if (call_.values[symbol]) return;
  const Symbol& missing = binding_.spec().symbols[symbol];
  if (missing.definition) {
    for (const size_t other : missing.definition->symbols()) require(other);
  }
  refuseCall(fmt::format("pass {}=VALUE", missing.name),
             "kernel {} scalar {} has no value in the call, the shapes or the spec", binding_.kernel().name,
             missing.name);
}

int64_t CallSymbols::evaluate(const Expression& expression) const {
  for (const size_t symbol : expression.symbols()) require(symbol);
  return expression.evaluateInteger(call_.values, INT64_MIN);
}

}  // namespace rewarp::port
