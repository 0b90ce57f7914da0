#include <bit>

#include "port/call/dtype.h"
#include "port/call/overlap.h"
#include "port/call/refusal.h"
#include "port/call/symbols.h"

namespace rewarp::port {

/// Holds one call's tensors to their rules. A good call formats and allocates nothing, and what is rare stays out of
/// its way.
class Signature::TensorCheck {
 public:
  TensorCheck(const Signature& signature, CallSymbols& symbols, CheckedCall& result)
      : signature_(signature), symbols_(symbols), result_(result) {}

  [[gnu::always_inline]] void run() {
    if (!std::ranges::all_of(signature_.tensors_, [&](const auto& rule) { return tensorOf(rule) != nullptr; })) {
      checkAbsentTensors();
    }
    if (!symbols_.areSettled()) {
      checkRanksThenDtypes();
      symbols_.solve(signature_.tensors_);
    }
    checkTensors();
    for (const auto& [a, b] : signature_.apart_) checkApart(signature_.tensors_[a], signature_.tensors_[b]);
  }

 private:
  using Kind = CallValue::Kind;
  using Extent = TensorRule::Extent;

  const std::string& kernel() const { return signature_.binding_->kernel().name; }

  template <typename... Values>
  [[noreturn, gnu::cold, gnu::noinline]] void refuse(const TensorRule& rule, std::string_view fix,
                                                     fmt::format_string<Values...> problem, Values... values) const {
    refuseCall(fix, "kernel {} input {} {}", kernel(), rule.spec->name, fmt::format(problem, std::move(values)...));
  }

  const DLTensor* tensorOf(const TensorRule& rule) const { return rule.tensorIn(result_); }

  template <void (TensorCheck::*... Visit)(const TensorRule&, const DLTensor&)>
  [[gnu::always_inline]] void forEachTensor() {
    for (const TensorRule& rule : signature_.tensors_) {
      if (const DLTensor* tensor = tensorOf(rule)) ((this->*Visit)(rule, *tensor), ...);
    }
  }

  [[gnu::noinline]] void checkRanksThenDtypes() {
    forEachTensor<&TensorCheck::checkRank>();
    forEachTensor<&TensorCheck::checkDtype>();
  }

  [[gnu::cold, gnu::noinline]] void checkRuleByRule() {
    checkRanksThenDtypes();
    forEachTensor<&TensorCheck::checkTotalBits>();
    forEachTensor<&TensorCheck::checkShape>();
    forEachTensor<&TensorCheck::checkStrides>();
  }

  /// A tensor at a time is faster. Of several faults, a rule at a time finds the one that the ABI puts first.
  [[gnu::always_inline]] void checkTensors() {
    try {
      forEachTensor<&TensorCheck::checkRank, &TensorCheck::checkDtype, &TensorCheck::checkTotalBits,
                    &TensorCheck::checkShape, &TensorCheck::checkStrides, &TensorCheck::takeMemory>();
    } catch (const Error&) {
      checkRuleByRule();
      throw;
    }
  }

  [[gnu::noinline]] void checkAbsentTensors() {
    for (const TensorRule& rule : signature_.tensors_) {
      const CallValue& value = *result_.given[rule.slot];
      if (value.kind == Kind::None || value.kind == Kind::Tensor) continue;
      refuse(rule, "pass an array that supports DLPack, such as NumPy's or PyTorch's",
             "expected pointer or tensor handle, got {}", value.typeName);
    }
    for (const TensorRule& rule : signature_.tensors_) {
      if (tensorOf(rule) != nullptr) continue;
      if (rule.isUsed)
        refuseCall("", "{}.{} is expected to have non-NULL pointer, got None", kernel(), rule.spec->name);
      result_.tensors[rule.index] = {.name = rule.spec->name, .elementSize = rule.elementSize};
    }
  }

  [[gnu::always_inline]] void checkRank(const TensorRule& rule, const DLTensor& tensor) {
    if (std::cmp_not_equal(tensor.ndim, rule.shape.size())) {
      refuse(rule, "", "ndim mismatch, expected {}, got {}", rule.shape.size(), tensor.ndim);
    }
    if (tensor.shape == nullptr && tensor.ndim != 0) refuse(rule, "", "shape pointer is NULL");
  }

  void checkDtype(const TensorRule& rule, const DLTensor& tensor) {
    if (std::bit_cast<uint32_t>(tensor.dtype) != std::bit_cast<uint32_t>(rule.dtype)) checkOtherDtype(rule, tensor);
  }

  [[gnu::noinline]] void checkOtherDtype(const TensorRule& rule, const DLTensor& tensor) const {
    const auto mismatch = [&](std::string_view reason) {
      refuse(rule, "", "dtype mismatch, expected {}, got {}{}", dtypeNameOf(*rule.spec), port::describe(tensor.dtype),
             reason);
    };
    if (!accepts(*rule.spec, tensor.dtype)) mismatch("");
    if (!isFnuz(tensor.dtype) || !rule.isUsed) return;
    if (!signature_.onlyMovesFloat8_) mismatch(": it has another exponent bias, and the kernel may decode the values");
    for (const TensorRule& other : signature_.tensors_) {
      if (!other.isUsed || !isFloat8(*other.spec)) continue;
      const DLDataType type = tensorOf(other)->dtype;
      if (isFnuz(type) || type.code == kDLUInt) continue;
      mismatch(
          fmt::format(": it has another exponent bias than {}, which is {}", other.spec->name, port::describe(type)));
    }
  }

  void checkTotalBits(const TensorRule& rule, const DLTensor& tensor) {
    if (rule.isPacked) checkPackedSize(rule, tensor);
  }

  [[gnu::noinline]] void checkPackedSize(const TensorRule& rule, const DLTensor& tensor) const {
    uint64_t expected = TensorRule::kPackedBits;
    for (const Extent& extent : rule.shape) expected *= symbols_.evaluate(*extent.expression);
    const uint64_t got = countFrom(tensor, 0) * bitsOf(tensor);
    if (got != expected) {
      refuseCall("", "{}.{} is a subtype, but total bits mismatch: got {}, expected {}", kernel(), rule.spec->name, got,
                 expected);
    }
    if (shapeOf(tensor).back() * bitsOf(tensor) % 8 != 0) {
      refuseCall("pad the last extent", "{}.{} is a subtype, but its rows are not whole bytes", kernel(),
                 rule.spec->name);
    }
  }

  [[gnu::always_inline]] void checkExtent(const TensorRule& rule, const char* what, size_t axis, const Extent& extent,
                                          int64_t got) const {
    if (extent.constant == got) return;
    if (extent.symbol && got >= 0 && result_.values[*extent.symbol] == static_cast<Number>(got)) return;
    checkExpression(rule, what, axis, extent, got);
  }

  [[gnu::noinline]] void checkExpression(const TensorRule& rule, const char* what, size_t axis, const Extent& extent,
                                         int64_t got) const {
    const Expression& expression = *extent.expression;
    const int64_t expected = symbols_.evaluate(expression);
    if (got < 0) refuse(rule, "", "{}[{}] violates packed ABI constraint: got {}, which is negative", what, axis, got);
    if (expected == got) return;
    const std::string reason = extent.constant ? ""
                                               : fmt::format(", which is `{}`{}", expression.text(),
                                                             expression.describeValues(result_.values));
    const char* fix = extent.constant ? ""
                      : extent.symbol ? "pass tensors and scalars that agree"
                                      : "give any symbol that the shapes do not determine, in the call or in the spec";
    refuse(rule, fix, "{}[{}] violates packed ABI constraint: got {}, expected {}{}", what, axis, got, expected,
           reason);
  }

  [[gnu::always_inline]] void checkShape(const TensorRule& rule, const DLTensor& tensor) {
    for (int axis = 0; axis < tensor.ndim; ++axis) {
      checkExtent(rule, "shape", axis, rule.shape[axis], rule.extentOf(tensor, axis));
    }
  }

  /// Also finds the size of the tensor's buffer.
  [[gnu::always_inline]] void checkStrides(const TensorRule& rule, const DLTensor& tensor) {
    const uint64_t span = rule.strides.empty() ? checkRowMajor(rule, tensor) : checkDeclaredStrides(rule, tensor);
    result_.tensors[rule.index] = {.name = rule.spec->name,
                                   .size = rule.isPacked ? span * bitsOf(tensor) / 8 : span * rule.elementSize,
                                   .elementSize = rule.elementSize};
  }

  [[gnu::always_inline]] uint64_t checkRowMajor(const TensorRule& rule, const DLTensor& tensor) const {
    uint64_t count = 1;
    int wrong = -1;
    for (int axis = tensor.ndim; axis-- > 0; count *= tensor.shape[axis]) {
      if (tensor.strides != nullptr && std::cmp_not_equal(tensor.strides[axis], count) && tensor.shape[axis] > 1)
        wrong = axis;
    }
    if (wrong < 0 || count == 0) return count;
    refuse(rule, "pass a contiguous array, or give the tensor's `stride` in the spec",
           "strides[{}] violates packed ABI constraint: got {}, expected {}", wrong, tensor.strides[wrong],
           countFrom(tensor, wrong + 1));
  }

  [[gnu::noinline]] uint64_t checkDeclaredStrides(const TensorRule& rule, const DLTensor& tensor) const {
    if (isEmpty(tensor)) return 0;
    uint64_t last = 0;
    for (size_t axis = 0; axis < rule.strides.size(); ++axis) {
      if (tensor.shape[axis] == 1) continue;
      checkExtent(rule, "strides", axis, rule.strides[axis], strideOf(tensor, axis));
      last += static_cast<uint64_t>(tensor.shape[axis] - 1) * strideOf(tensor, axis);
    }
    return last + 1;
  }

  [[gnu::always_inline]] void takeMemory(const TensorRule& rule, const DLTensor& tensor) {
    if (tensor.device.device_type != kDLCPU && tensor.device.device_type != kDLCUDAHost) {
      refuse(rule, "move the array to the CPU", "device_type mismatch, expected cpu, got DLPack device type {}",
             static_cast<int>(tensor.device.device_type));
    }
    runtime::Buffer& buffer = result_.tensors[rule.index];
    if (buffer.size == 0) return;
    if (tensor.data == nullptr) refuse(rule, "", "data pointer is NULL");
    if (result_.given[rule.slot]->isReadOnly && rule.spec->isOutput()) {
      refuse(rule, "pass an array that can be written", "is read-only, and has `access: {}`",
             nameOf(rule.spec->access));
    }
    buffer.data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
    if ((reinterpret_cast<uintptr_t>(buffer.data) & (rule.elementSize - 1)) != 0) {
      refuse(rule, "pass a copy", "data is not aligned to its {}-byte elements", rule.elementSize);
    }
  }

  void checkApart(const TensorRule& first, const TensorRule& second) const {
    const runtime::Buffer& a = result_.tensors[first.index];
    const runtime::Buffer& b = result_.tensors[second.index];
    if (a.data < b.data + b.size && b.data < a.data + a.size) checkMeeting(first, a, second, b);
  }

  [[gnu::noinline]] void checkMeeting(const TensorRule& first, const runtime::Buffer& a, const TensorRule& second,
                                      const runtime::Buffer& b) const {
    const std::string& group = first.spec->aliasGroup;
    if (a.data == b.data && !group.empty() && group == second.spec->aliasGroup) return;
    if (!first.isPacked && !second.isPacked && interleave(*tensorOf(first), a, *tensorOf(second), b)) return;
    refuseCall("pass separate arrays, or give both one `alias_group` for a call in place",
               "kernel {} inputs {} and {} overlap, which the spec's `no_alias` forbids", kernel(), a.name, b.name);
  }

  const Signature& signature_;
  CallSymbols& symbols_;
  CheckedCall& result_;
};

/// Inlined, as a call costs a packed one several nanoseconds.
[[gnu::always_inline]] inline void Signature::checkPlaced(CheckedCall& call) const {
  call.tensors.resize(tensors_.size());
  call.values.resize(symbolSlots_.size());
  for (std::optional<Number>& value : call.values) value.reset();
  CallSymbols symbols(*binding_, call);
  for (const size_t slot : symbolSlots_) {
    if (const CallValue* value = call.given[slot]) symbols.take(slots_[slot], *value);
  }
  TensorCheck(*this, symbols, call).run();
  for (size_t symbol = 0; !symbols.areSettled(); ++symbol) symbols.require(symbol);
}

void Signature::check(std::span<const CallValue> positional, std::span<const Keyword> keywords,
                      CheckedCall& result) const {
  place(positional, keywords, result);
  checkPlaced(result);
}

void Signature::checkPacked(std::span<const CallValue> values, CheckedCall& result) const {
  result.given.resize(slots_.size());
  const CallValue* next = values.data();
  for (const CallValue*& given : result.given) given = next != std::to_address(values.end()) ? next++ : nullptr;
  for (const size_t slot : fixedSlots_) checkFixed(slot, values[slot]);
  checkPlaced(result);
}

}  // namespace rewarp::port
