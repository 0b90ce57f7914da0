#pragma once

#include <span>

#include "port/call/signature.h"

namespace rewarp::port {

/// Finds the values of one call's symbols, and leaves them in CheckedCall::values.
class CallSymbols {
 public:
  /// `call` has room for each, and none has a value.
  CallSymbols(const Binding& binding, CheckedCall& call) : binding_(binding), call_(call) {}

  /// Checks a scalar's kind and range.
  void take(const Signature::Slot& slot, const CallValue& value) {
    using Kind = CallValue::Kind;
    const bool isUsual = slot.scalar != nullptr &&
                         (value.kind == Kind::Integer || (value.kind == Kind::Float && isFloat(slot.scalar->type)));
    if (isUsual && value.number >= slot.lowest && value.number <= slot.highest) return settle(slot.index, value.number);
    takeUnusual(slot, value);
  }

  /// From shapes and strides, and then from the spec. The tensors must have their rules' ranks and dtypes.
  void solve(std::span<const TensorRule> rules);

  bool areSettled() const { return settled_ == call_.values.size(); }
  /// These two refuse the call for a symbol that has no value.
  void require(size_t symbol) const;
  int64_t evaluate(const Expression& expression) const;

 private:
  void settle(size_t symbol, Number value) {
    call_.values[symbol] = value;
    ++settled_;
  }

  void takeUnusual(const Signature::Slot& slot, const CallValue& value);
  void solve(const TensorRule& rule, const DLTensor& tensor);
  void solve(const TensorRule::Extent& extent, int64_t result);
  void solve(const Expression& expression, int64_t result);

  const Binding& binding_;
  CheckedCall& call_;
  size_t settled_ = 0;  ///< How many have values.
};

}  // namespace rewarp::port
