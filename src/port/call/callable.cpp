#include "port/call/callable.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "port/spec/arguments.h"

namespace rewarp::port {
namespace {

using Kind = CallValue::Kind;

CallValue tensorAt(const void* tensor) {
  if (tensor == nullptr) return {.typeName = "None"};
  return {.kind = Kind::Tensor, .tensor = static_cast<const DLTensor*>(tensor), .typeName = "a tensor"};
}

CallValue valueOf(const TVMFFIAny& any) {
  switch (any.type_index) {
    case kTVMFFINone: return tensorAt(nullptr);
    case kTVMFFIInt: return {.kind = Kind::Integer, .number = static_cast<Number>(any.v_int64), .typeName = "int"};
    case kTVMFFIBool: return {.kind = Kind::Bool, .number = static_cast<Number>(any.v_int64 != 0), .typeName = "bool"};
    case kTVMFFIFloat: return {.kind = Kind::Float, .number = any.v_float64, .typeName = "float"};
    case kTVMFFIOpaquePtr:
    case kTVMFFIDLTensorPtr: return tensorAt(any.v_ptr);
    // The DLTensor follows the object's header.
    case kTVMFFITensor: return tensorAt(any.v_obj != nullptr ? any.v_obj + 1 : nullptr);
    default: return {.kind = Kind::Other, .typeName = "a value of another type"};
  }
}

CallValue valueAt(const void* address, const Signature::Slot& slot) {
  if (slot.scalar == nullptr) return tensorAt(*static_cast<const void* const*>(address));
  const DataType type = plainTypeOf(slot.scalar->type);
  return {.kind = isFloat(type) ? Kind::Float : Kind::Integer,
          .number = loadNumber(type, static_cast<const std::byte*>(address))};
}

/// Frameworks pass empty batches, for which a spec's grid has no blocks. A GPU would refuse that launch.
bool hasNothingToDo(const LaunchSpec& launch, const CheckedCall& checked) {
  return std::ranges::count(checked.tensors, 0, &runtime::Buffer::size) != 0 &&
         launch.evaluate(checked.values).grid.count() == 0;
}

}  // namespace

/// The memory that one call works in.
struct Callable::Frame {
  std::vector<CallValue> values;
  Arguments arguments;
  CheckedCall checked;
};

class Callable::Lease {
 public:
  explicit Lease(Callable& owner) : owner_(owner), frame_(owner.spare_.exchange(nullptr)) {
    if (frame_) return;
    frame_ = std::make_unique<Frame>(
        Frame{std::vector<CallValue>(owner.signature_.packedSlots().size()), Arguments(owner.binding_)});
  }
  ~Lease() { frame_.reset(owner_.spare_.exchange(frame_.release())); }

  Frame& operator*() const { return *frame_; }
  Frame* operator->() const { return frame_.get(); }

 private:
  Callable& owner_;
  std::unique_ptr<Frame> frame_;
};

Callable::Callable(const Binding& binding, std::unique_ptr<runtime::Pipeline> pipeline)
    : binding_(binding), signature_(binding), globals_(binding.program()), pipeline_(std::move(pipeline)) {}

Callable::~Callable() { const std::unique_ptr<Frame> spare(spare_); }

void Callable::call(std::span<const CallValue> positional, std::span<const Keyword> keywords) {
  const Lease frame(*this);
  signature_.check(positional, keywords, frame->checked);
  launch(*frame, frame->checked);
}

void Callable::callPacked(const TVMFFIAny* arguments, int32_t count) {
  const Lease frame(*this);
  const std::string& kernel = binding_.kernel().name;
  if (std::cmp_not_equal(count, frame->values.size())) {
    Origin{}.fail("bad_call", fmt::format("{}: num_args should be {}, got {}", kernel, frame->values.size(), count));
  }
  if (arguments == nullptr && count != 0) Origin{}.fail("bad_call", kernel + ": args pointer is NULL");
  // In place: a copy of what has only just been stored, in pieces, would stall.
  for (int32_t i = 0; i < count; ++i) new (&frame->values[i]) CallValue(valueOf(arguments[i]));
  signature_.checkPacked(frame->values, frame->checked);
  launch(*frame, frame->checked);
}

void Callable::callPlain(const void* const* addresses) {
  const Lease frame(*this);
  for (size_t i = 0; i < frame->values.size(); ++i)
    frame->values[i] = valueAt(addresses[i], signature_.packedSlots()[i]);
  signature_.checkPacked(frame->values, frame->checked);
  launch(*frame, frame->checked);
}

void Callable::launch(const CheckedCall& checked) { launch(*Lease(*this), checked); }

void Callable::launch(Frame& frame, const CheckedCall& checked) {
  if (hasNothingToDo(binding_.spec().launch, checked)) return;
  // Variables that the spec gives are written for each launch, so such launches take turns.
  std::unique_lock lock(variables_, std::defer_lock);
  if (!binding_.variables().empty()) lock.lock();
  pipeline_->run(frame.arguments.bind(checked.values, checked.tensors, globals_.buffers()));
}

}  // namespace rewarp::port
