#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "port/call/dtype.h"
#include "port/call/overlap.h"
#include "port/call/signature.h"

namespace rewarp::port {
namespace {

using Kind = CallValue::Kind;

std::span<const int64_t> shapeOf(const DLTensor& tensor) { return {tensor.shape, static_cast<size_t>(tensor.ndim)}; }

bool isEmpty(const DLTensor& tensor) { return std::ranges::count(shapeOf(tensor), 0) != 0; }

/// The product of the extents from `axis` on.
uint64_t countFrom(const DLTensor& tensor, size_t axis) {
  uint64_t count = 1;
  for (const int64_t extent : shapeOf(tensor).subspan(axis)) count *= extent;
  return count;
}

/// Before version 1.2, DLPack let a row-major tensor leave its strides out.
int64_t strideOf(const DLTensor& tensor, size_t axis) {
  return tensor.strides != nullptr ? tensor.strides[axis] : static_cast<int64_t>(countFrom(tensor, axis + 1));
}

/// A stride that never moves an address may be anything.
bool strideMatters(const DLTensor& tensor, size_t axis) { return tensor.shape[axis] > 1 && !isEmpty(tensor); }

constexpr uint64_t kPackedBits = 4;

uint64_t bitsOf(const DLTensor& tensor) { return uint64_t{tensor.dtype.bits} * tensor.dtype.lanes; }

/// It takes copies, so that a good call keeps its values in registers.
template <typename... Values>
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view fix, fmt::format_string<Values...> format,
                                                 Values... values) {
  Origin{}.fail("bad_call", fmt::format(format, std::move(values)...), std::string(fix));
}

}  // namespace

/// The state of checking one call. A good call formats and allocates nothing, and what is rare stays out of its way.
class Signature::Call {
 public:
  [[gnu::always_inline]] Call(const Signature& signature, CheckedCall& result)
      : signature_(signature), spec_(signature.binding_->spec()), result_(result) {
    result.given.resize(signature.slots_.size());
    result.values.resize(spec_.symbols.size());
    result.tensors.resize(spec_.tensors.size());
    std::ranges::fill(result.given, nullptr);
    for (std::optional<Number>& value : result.values) value.reset();
  }

  void placeInOrder(std::span<const CallValue> values) {
    for (size_t i = 0; i < values.size(); ++i) place(i, values[i]);
  }

  void placePositional(std::span<const CallValue> values) {
    const auto isTensor = [](const CallValue& value) { return value.kind == Kind::Tensor; };
    if (values.size() <= signature_.tensors_.size() && std::ranges::all_of(values, isTensor)) {
      for (size_t i = 0; i < values.size(); ++i) place(signature_.tensors_[i].slot, values[i]);
      return;
    }
    const size_t count = signature_.binding_->parameters().size();
    if (values.size() > count) fail(usage(), "{}: num_args should be {}, got {}", kernel(), count, values.size());
    placeInOrder(values);
  }

  void placeKeywords(std::span<const Keyword> keywords) {
    for (const Keyword& keyword : keywords) place(findSlot(keyword.name), keyword.value);
    for (const TensorRule& rule : signature_.tensors_) {
      if (result_.given[rule.slot] != nullptr) continue;
      fail(usage(), "{}: num_args should be {}, counting tensors, and {} is missing", kernel(),
           signature_.tensors_.size(), rule.spec->name);
    }
  }

  void check() {
    for (size_t i = 0; i < result_.given.size(); ++i) {
      const Slot& slot = signature_.slots_[i];
      if (slot.kind == Slot::Kind::Symbol && result_.given[i] != nullptr) takeScalar(slot, *result_.given[i]);
    }
    if (!std::ranges::all_of(signature_.tensors_, [&](const auto& rule) { return tensorOf(rule) != nullptr; })) {
      checkAbsentTensors();
    }
    if (!isSettled()) {
      checkRanksThenDtypes();
      settleSymbols();
    }
    checkTensors();
    for (const auto& [a, b] : signature_.apart_) checkApart(signature_.tensors_[a], signature_.tensors_[b]);
    for (size_t symbol = 0; !isSettled(); ++symbol) requireSymbol(symbol);
  }

 private:
  const std::string& kernel() const { return signature_.binding_->kernel().name; }
  [[gnu::cold, gnu::noinline]] std::string usage() const { return "call it as " + signature_.describe(); }

  template <typename... Values>
  [[noreturn, gnu::cold, gnu::noinline]] void refuse(const TensorRule& rule, std::string_view fix,
                                                     fmt::format_string<Values...> problem, Values... values) const {
    fail(fix, "kernel {} input {} {}", kernel(), rule.spec->name, fmt::format(problem, std::move(values)...));
  }

  const DLTensor* tensorOf(const TensorRule& rule) const { return result_.given[rule.slot]->tensor; }

  template <void (Call::*... Visit)(const TensorRule&, const DLTensor&)>
  void forEachTensor() {
    for (const TensorRule& rule : signature_.tensors_) {
      if (const DLTensor* tensor = tensorOf(rule)) ((this->*Visit)(rule, *tensor), ...);
    }
  }

  void checkRanksThenDtypes() {
    forEachTensor<&Call::checkRank>();
    forEachTensor<&Call::checkDtype>();
  }

  /// A tensor at a time is faster. Of several faults, a rule at a time finds the one that the ABI puts first.
  void checkTensors() {
    try {
      forEachTensor<&Call::checkRank, &Call::checkDtype, &Call::checkTotalBits, &Call::checkShape, &Call::checkStrides,
                    &Call::takeMemory>();
    } catch (const Error&) {
      checkRanksThenDtypes();
      forEachTensor<&Call::checkTotalBits>();
      forEachTensor<&Call::checkShape>();
      forEachTensor<&Call::checkStrides>();
      throw;
    }
  }

  size_t findSlot(std::string_view name) const {
    const std::vector<Slot>& slots = signature_.slots_;
    // A parameter that the spec gives may have the name of the tensor or the symbol that it is given.
    const auto found = std::ranges::find_if(
        slots, [&](const Slot& slot) { return slot.kind != Slot::Kind::Fixed && slot.name == name; });
    if (found != slots.end()) return found - slots.begin();
    std::vector<std::string_view> known;
    for (size_t i = 0; i < slots.size(); ++i) {
      if (slots[i].name == name) return i;
      if (slots[i].kind != Slot::Kind::Fixed) known.push_back(slots[i].name);
    }
    fail(suggest(name, known), "kernel {} has no argument {}", kernel(), name);
  }

  void place(size_t index, const CallValue& value) {
    const Slot& slot = signature_.slots_[index];
    if (result_.given[index] != nullptr || (slot.kind == Slot::Kind::Fixed && value.kind != Kind::None)) {
      refusePlace(index);
    }
    result_.given[index] = &value;
  }

  [[noreturn, gnu::cold, gnu::noinline]] void refusePlace(size_t index) const {
    const std::string& name = signature_.slots_[index].name;
    if (result_.given[index] != nullptr) fail(usage(), "kernel {} got argument {} twice", kernel(), name);
    fail(usage(), "kernel {} argument {} is given by the spec, and takes only None", kernel(), name);
  }

  void takeScalar(const Slot& slot, const CallValue& value) {
    const bool isUsual = slot.scalar != nullptr &&
                         (value.kind == Kind::Integer || (value.kind == Kind::Float && isFloat(slot.scalar->type)));
    if (isUsual && value.number >= slot.lowest && value.number <= slot.highest) return settle(slot.index, value.number);
    takeOtherScalar(slot, value);
  }

  [[gnu::noinline]] void takeOtherScalar(const Slot& slot, const CallValue& value) {
    const DataType type = slot.scalar != nullptr ? slot.scalar->type : DataType::Float64;
    const char* expected = slot.scalar == nullptr   ? "a number"
                           : isFloat(type)          ? "float"
                           : type == DataType::Bool ? "boolean"
                                                    : "integer";
    const bool isWhole = value.kind == Kind::Bool || value.kind == Kind::Integer;
    if (!isWhole && !(value.kind == Kind::Float && isFloat(type))) {
      fail("", "kernel {} scalar {} expected {}, got {}", kernel(), slot.name, expected, value.typeName);
    }
    const Number number = type == DataType::Bool ? static_cast<Number>(value.number != 0) : value.number;
    if (slot.scalar != nullptr && !slot.scalar->holds(number)) {
      fail("", "kernel {} scalar {} expected {} within the range of {}, got {}", kernel(), slot.name, expected,
           nameOf(type), formatNumber(number));
    }
    settle(slot.index, number);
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
      if (rule.isUsed) fail("", "{}.{} is expected to have non-NULL pointer, got None", kernel(), rule.spec->name);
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

  bool isSettled() const { return settled_ == result_.values.size(); }

  void settle(size_t symbol, Number value) {
    result_.values[symbol] = value;
    ++settled_;
  }

  /// A symbol that the spec gives may let a shape settle another, as `offset` does in `4 * quads + offset`.
  void settleSymbols() {
    for (int round = 0; round < 2 && !isSettled(); ++round) {
      for (size_t before = SIZE_MAX; before != settled_ && !isSettled();) {
        before = settled_;
        forEachTensor<&Call::solveTensor>();
      }
      if (isSettled()) return;
      result_.values = spec_.values(std::move(result_.values));
      settled_ = std::ranges::count_if(result_.values, [](const auto& value) { return value.has_value(); });
    }
  }

  /// In the elements that the spec declares.
  static int64_t extentOf(const TensorRule& rule, const DLTensor& tensor, size_t axis) {
    if (!rule.isPacked || std::cmp_not_equal(axis + 1, tensor.ndim)) return tensor.shape[axis];
    return static_cast<int64_t>(tensor.shape[axis] * (bitsOf(tensor) / kPackedBits));
  }

  void solveTensor(const TensorRule& rule, const DLTensor& tensor) {
    for (size_t axis = 0; axis < rule.shape.size() && !isSettled(); ++axis) {
      solve(rule.shape[axis], extentOf(rule, tensor, axis));
      if (!rule.strides.empty() && strideMatters(tensor, axis)) solve(rule.strides[axis], strideOf(tensor, axis));
    }
  }

  void solve(const Extent& extent, int64_t result) {
    if (extent.constant) return;
    if (!extent.symbol) return solve(*extent.expression, result);
    if (!result_.values[*extent.symbol] && result >= 0) settle(*extent.symbol, result);
  }

  /// A symbol that others define is solved through them, so that it never disagrees with its definition.
  [[gnu::noinline]] void solve(const Expression& expression, int64_t result) {
    for (const size_t symbol : expression.symbols()) {
      if (result_.values[symbol]) continue;
      const std::optional<Expression>& definition = spec_.symbols[symbol].definition;
      const bool isDerived = definition && !definition->symbols().empty();
      if (isDerived && definition->isKnown(result_.values)) {
        settle(symbol, definition->evaluate(result_.values));
      } else if (const std::optional<int64_t> value = expression.solve(symbol, result, result_.values); value >= 0) {
        if (isDerived) return solve(*definition, *value);
        settle(symbol, *value);
      }
    }
  }

  [[gnu::noinline]] void requireSymbol(size_t symbol) const {
    if (result_.values[symbol]) return;
    const Symbol& missing = spec_.symbols[symbol];
    if (missing.definition) {
      for (const size_t other : missing.definition->symbols()) requireSymbol(other);
    }
    fail(fmt::format("pass {}=VALUE", missing.name),
         "kernel {} scalar {} has no value in the call, the shapes or the spec", kernel(), missing.name);
  }

  int64_t evaluate(const Expression& expression) const {
    for (const size_t symbol : expression.symbols()) requireSymbol(symbol);
    return expression.evaluateInteger(result_.values, INT64_MIN);
  }

  void checkTotalBits(const TensorRule& rule, const DLTensor& tensor) {
    if (rule.isPacked) checkPackedSize(rule, tensor);
  }

  [[gnu::noinline]] void checkPackedSize(const TensorRule& rule, const DLTensor& tensor) const {
    uint64_t expected = kPackedBits;
    for (const Extent& extent : rule.shape) expected *= evaluate(*extent.expression);
    const uint64_t got = countFrom(tensor, 0) * bitsOf(tensor);
    if (got != expected) {
      fail("", "{}.{} is a subtype, but total bits mismatch: got {}, expected {}", kernel(), rule.spec->name, got,
           expected);
    }
    if (shapeOf(tensor).back() * bitsOf(tensor) % 8 != 0) {
      fail("pad the last extent", "{}.{} is a subtype, but its rows are not whole bytes", kernel(), rule.spec->name);
    }
  }

  [[gnu::always_inline]] void checkExtent(const TensorRule& rule, const char* what, size_t axis, const Extent& extent,
                                          int64_t got) const {
    if (extent.constant == got) return;
    if (extent.symbol && got >= 0 && result_.values[*extent.symbol] == static_cast<Number>(got)) return;
    checkExpression(rule, what, axis, *extent.expression, got);
  }

  [[gnu::noinline]] void checkExpression(const TensorRule& rule, const char* what, size_t axis,
                                         const Expression& extent, int64_t got) const {
    const int64_t expected = evaluate(extent);
    if (got < 0) refuse(rule, "", "{}[{}] violates packed ABI constraint: got {}, which is negative", what, axis, got);
    if (expected == got) return;
    const std::string reason = extent.symbols().empty() ? ""
                                                        : fmt::format(", which is `{}`{}", extent.text(),
                                                                      extent.describeValues(result_.values));
    refuse(rule, reason.empty() ? "" : "give any symbol that the shapes do not determine, in the call or in the spec",
           "{}[{}] violates packed ABI constraint: got {}, expected {}{}", what, axis, got, expected, reason);
  }

  [[gnu::always_inline]] void checkShape(const TensorRule& rule, const DLTensor& tensor) {
    for (int axis = 0; axis < tensor.ndim; ++axis) {
      checkExtent(rule, "shape", axis, rule.shape[axis], extentOf(rule, tensor, axis));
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
    fail("pass separate arrays, or give both one `alias_group` for a call in place",
         "kernel {} inputs {} and {} overlap, which the spec's `no_alias` forbids", kernel(), a.name, b.name);
  }

  const Signature& signature_;
  const Spec& spec_;
  CheckedCall& result_;
  size_t settled_ = 0;  ///< How many symbols have values.
};

void Signature::check(std::span<const CallValue> positional, std::span<const Keyword> keywords,
                      CheckedCall& result) const {
  Call call(*this, result);
  call.placePositional(positional);
  call.placeKeywords(keywords);
  call.check();
}

void Signature::checkPacked(std::span<const CallValue> values, CheckedCall& result) const {
  Call call(*this, result);
  call.placeInOrder(values);
  call.check();
}

}  // namespace rewarp::port
