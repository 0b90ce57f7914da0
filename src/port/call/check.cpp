#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "port/call/dtype.h"
#include "port/call/signature.h"

namespace rewarp::port {
namespace {

using Kind = CallValue::Kind;

std::span<const int64_t> shapeOf(const DLTensor& tensor) { return {tensor.shape, static_cast<size_t>(tensor.ndim)}; }

bool isEmpty(const DLTensor& tensor) { return std::ranges::count(shapeOf(tensor), 0) != 0; }

int64_t denseStride(const DLTensor& tensor, size_t axis) {
  int64_t stride = 1;
  for (const int64_t extent : shapeOf(tensor).subspan(axis + 1)) stride *= extent;
  return stride;
}

/// Before version 1.2, DLPack let a row-major tensor leave its strides out.
int64_t strideOf(const DLTensor& tensor, size_t axis) {
  return tensor.strides != nullptr ? tensor.strides[axis] : denseStride(tensor, axis);
}

/// A stride that never moves an address may be anything.
bool strideMatters(const DLTensor& tensor, size_t axis) { return tensor.shape[axis] > 1 && !isEmpty(tensor); }

}  // namespace

/// The state of checking one call. Nothing is formatted unless it fails.
class Signature::Call {
 public:
  explicit Call(const Signature& signature)
      : signature_(signature),
        spec_(signature.binding_->spec()),
        kernel_(signature.binding_->kernel().name),
        given_(signature.slots_.size()),
        result_{SymbolValues(spec_.symbols.size()), std::vector<runtime::Buffer>(spec_.tensors.size())} {}

  CheckedCall check(std::span<const CallValue> positional, std::span<const Keyword> keywords) && {
    placePositional(positional);
    for (const Keyword& keyword : keywords) place(findSlot(keyword.name), keyword.value);
    forEachSlot(Slot::Kind::Symbol, &Call::takeScalar);
    forEachSlot(Slot::Kind::Tensor, &Call::checkPresence);
    forEachTensor(&Call::checkRankAndDtype);
    settleSymbols();
    forEachTensor(&Call::checkShape);
    forEachTensor(&Call::checkStrides);
    forEachSlot(Slot::Kind::Tensor, &Call::takeMemory);
    requireSymbols();
    return std::move(result_);
  }

 private:
  [[noreturn]] static void fail(std::string_view message, std::string fix = {}) {
    Origin{}.fail("bad_call", message, std::move(fix));
  }

  std::string usage() const { return "call it as " + signature_.describe(); }

  void forEachSlot(Slot::Kind kind, void (Call::*visit)(const Slot&, const CallValue*)) {
    for (size_t i = 0; i < given_.size(); ++i) {
      if (signature_.slots_[i].kind == kind) (this->*visit)(signature_.slots_[i], given_[i]);
    }
  }

  void forEachTensor(void (Call::*visit)(const TensorSpec&, const DLTensor&)) {
    for (const size_t slot : signature_.tensorSlots_) {
      if (given_[slot]->kind == Kind::Tensor)
        (this->*visit)(spec_.tensors[signature_.slots_[slot].index], *given_[slot]->tensor);
    }
  }

  void placePositional(std::span<const CallValue> values) {
    const auto isTensor = [](const CallValue& value) { return value.kind == Kind::Tensor; };
    const bool onlyTensors = values.size() <= signature_.tensorSlots_.size() && std::ranges::all_of(values, isTensor);
    const std::vector<size_t>& order = onlyTensors ? signature_.tensorSlots_ : signature_.parameterSlots_;
    if (values.size() > order.size()) {
      fail(fmt::format("{}: num_args should be {}, got {}", kernel_, order.size(), values.size()), usage());
    }
    for (size_t i = 0; i < values.size(); ++i) place(order[i], values[i]);
  }

  size_t findSlot(std::string_view name) const {
    const std::vector<Slot>& slots = signature_.slots_;
    const auto found = std::ranges::find(slots, name, &Slot::name);
    if (found != slots.end()) return found - slots.begin();
    std::vector<std::string_view> known;
    for (const Slot& slot : slots) {
      if (slot.kind != Slot::Kind::Fixed) known.push_back(slot.name);
    }
    fail(fmt::format("kernel {} has no argument {}", kernel_, name), suggest(name, known));
  }

  void place(size_t index, const CallValue& value) {
    const Slot& slot = signature_.slots_[index];
    if (given_[index] != nullptr) fail(fmt::format("kernel {} got argument {} twice", kernel_, slot.name), usage());
    if (slot.kind == Slot::Kind::Fixed && value.kind != Kind::None) {
      fail(fmt::format("kernel {} argument {} is given by the spec, and takes only None", kernel_, slot.name), usage());
    }
    given_[index] = &value;
  }

  void takeScalar(const Slot& slot, const CallValue* value) {
    if (value == nullptr) return;
    const DataType type = slot.scalar != nullptr ? slot.scalar->type : DataType::Float64;
    const auto refuse = [&](std::string_view received) {
      const char* expected = isFloat(type) ? "float" : type == DataType::Bool ? "boolean" : "integer";
      fail(fmt::format("kernel {} scalar {} expected {}{}", kernel_, slot.name,
                       slot.scalar != nullptr ? expected : "a number", received));
    };
    const bool isWhole = value->kind == Kind::Bool || value->kind == Kind::Integer;
    if (!isWhole && !(value->kind == Kind::Float && isFloat(type))) refuse(fmt::format(", got {}", value->typeName));
    const Number number = type == DataType::Bool ? static_cast<Number>(value->number != 0) : value->number;
    if (slot.scalar != nullptr && !slot.scalar->holds(number)) {
      refuse(fmt::format(" within the range of {}, got {}", nameOf(type), formatNumber(number)));
    }
    result_.values[slot.index] = number;
  }

  void checkPresence(const Slot& slot, const CallValue* value) {
    if (value == nullptr) {
      fail(fmt::format("{}: num_args should be {}, counting tensors, and {} is missing", kernel_,
                       signature_.tensorSlots_.size(), slot.name),
           usage());
    }
    if (value->kind == Kind::None && slot.isUsed) {
      fail(fmt::format("{}.{} is expected to have non-NULL pointer, got None", kernel_, slot.name));
    }
    if (value->kind != Kind::None && value->kind != Kind::Tensor) {
      fail(fmt::format("kernel {} input {} expected pointer or tensor handle, got {}", kernel_, slot.name,
                       value->typeName),
           "pass an array that supports DLPack, such as NumPy's or PyTorch's");
    }
  }

  void checkRankAndDtype(const TensorSpec& spec, const DLTensor& tensor) {
    if (std::cmp_not_equal(tensor.ndim, spec.shape->size())) {
      fail(fmt::format("kernel {} input {} ndim mismatch, expected {}, got {}", kernel_, spec.name, spec.shape->size(),
                       tensor.ndim));
    }
    if (!accepts(*spec.dtype, tensor.dtype)) {
      fail(fmt::format("kernel {} input {} dtype mismatch, expected {}, got {}", kernel_, spec.name,
                       nameOf(*spec.dtype), port::describe(tensor.dtype)));
    }
  }

  /// A symbol that the spec gives may let a shape settle another, as `offset` does in `4 * quads + offset`.
  void settleSymbols() {
    for (int round = 0; round < 2 && !std::ranges::all_of(
                                         result_.values, [](const auto& value) { return value.has_value(); });
         ++round) {
      do {
        solvedAny_ = false;
        forEachTensor(&Call::solveTensor);
      } while (solvedAny_);
      result_.values = spec_.values(std::move(result_.values));
    }
  }

  void solveTensor(const TensorSpec& spec, const DLTensor& tensor) {
    for (size_t axis = 0; axis < spec.shape->size(); ++axis) {
      solve((*spec.shape)[axis], tensor.shape[axis]);
      if (spec.stride && strideMatters(tensor, axis)) solve((*spec.stride)[axis], strideOf(tensor, axis));
    }
  }

  /// A symbol that others define is solved through them, so that it never disagrees with its definition.
  void solve(const Expression& expression, int64_t result) {
    for (const size_t symbol : expression.symbols()) {
      if (result_.values[symbol]) continue;
      const std::optional<Expression>& definition = spec_.symbols[symbol].definition;
      const bool isDerived = definition && !definition->symbols().empty();
      if (isDerived && definition->isKnown(result_.values)) {
        result_.values[symbol] = definition->evaluate(result_.values);
        solvedAny_ = true;
      } else if (const std::optional<int64_t> value = expression.solve(symbol, result, result_.values); value >= 0) {
        if (isDerived) return solve(*definition, *value);
        result_.values[symbol] = *value;
        solvedAny_ = true;
      }
    }
  }

  void requireKnown(const Expression& expression) const {
    for (const size_t symbol : expression.symbols()) requireSymbol(symbol);
  }

  void requireSymbol(size_t symbol) const {
    if (result_.values[symbol]) return;
    const Symbol& missing = spec_.symbols[symbol];
    if (missing.definition) requireKnown(*missing.definition);
    fail(fmt::format("kernel {} scalar {} has no value in the call, the shapes or the spec", kernel_, missing.name),
         fmt::format("pass {}=VALUE", missing.name));
  }

  void requireSymbols() const {
    for (size_t symbol = 0; symbol < spec_.symbols.size(); ++symbol) requireSymbol(symbol);
  }

  void checkExtent(const TensorSpec& spec, std::string_view what, size_t axis, const Expression& extent,
                   int64_t got) const {
    requireKnown(extent);
    const int64_t expected = extent.evaluateInteger(result_.values, 0);
    if (expected == got) return;
    const std::string reason = extent.symbols().empty() ? ""
                                                        : fmt::format(", which is `{}`{}", extent.text(),
                                                                      extent.describeValues(result_.values));
    fail(fmt::format("kernel {} input {} {}[{}] violates packed ABI constraint: got {}, expected {}{}", kernel_,
                     spec.name, what, axis, got, expected, reason),
         reason.empty() ? "" : "pass, by keyword, any symbol that the shapes do not determine");
  }

  void checkShape(const TensorSpec& spec, const DLTensor& tensor) {
    for (size_t axis = 0; axis < spec.shape->size(); ++axis)
      checkExtent(spec, "shape", axis, (*spec.shape)[axis], tensor.shape[axis]);
  }

  void checkStrides(const TensorSpec& spec, const DLTensor& tensor) {
    for (size_t axis = 0; axis < spec.shape->size(); ++axis) {
      if (!strideMatters(tensor, axis)) continue;
      if (spec.stride) {
        checkExtent(spec, "strides", axis, (*spec.stride)[axis], strideOf(tensor, axis));
      } else if (strideOf(tensor, axis) != denseStride(tensor, axis)) {
        fail(fmt::format("kernel {} input {} strides[{}] violates packed ABI constraint: got {}, expected {}", kernel_,
                         spec.name, axis, strideOf(tensor, axis), denseStride(tensor, axis)),
             "pass a contiguous array, or give the tensor's `stride` in the spec");
      }
    }
  }

  void takeMemory(const Slot& slot, const CallValue* value) {
    const TensorSpec& spec = spec_.tensors[slot.index];
    runtime::Buffer& buffer = result_.tensors[slot.index];
    buffer = {.name = spec.name, .elementSize = sizeOf(*spec.dtype)};
    if (value->kind == Kind::None) return;

    const DLTensor& tensor = *value->tensor;
    const auto refuse = [&](std::string_view problem, const char* fix) {
      fail(fmt::format("kernel {} input {} {}", kernel_, spec.name, problem), fix);
    };
    if (tensor.device.device_type != kDLCPU && tensor.device.device_type != kDLCUDAHost) {
      refuse(fmt::format("device_type mismatch, expected cpu, got DLPack device type {}",
                         static_cast<int>(tensor.device.device_type)),
             "move the array to the CPU");
    }
    if (isEmpty(tensor)) return;
    if (tensor.data == nullptr) refuse("data pointer is NULL", "");
    if (value->isReadOnly && spec.isOutput()) {
      refuse(fmt::format("is read-only, and has `access: {}`", nameOf(spec.access)),
             "pass an array that can be written");
    }
    buffer.data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
    if (reinterpret_cast<uintptr_t>(buffer.data) % buffer.elementSize != 0) {
      refuse(fmt::format("data is not aligned to its {}-byte elements", buffer.elementSize), "pass a copy");
    }
    uint64_t last = 0;
    for (int axis = 0; axis < tensor.ndim; ++axis) last += (tensor.shape[axis] - 1) * strideOf(tensor, axis);
    buffer.size = (last + 1) * buffer.elementSize;
  }

  const Signature& signature_;
  const Spec& spec_;
  const std::string& kernel_;
  std::vector<const CallValue*> given_;  ///< Indexed like the slots.
  CheckedCall result_;
  bool solvedAny_ = false;
};

CheckedCall Signature::check(std::span<const CallValue> positional, std::span<const Keyword> keywords) const {
  return Call(*this).check(positional, keywords);
}

}  // namespace rewarp::port
