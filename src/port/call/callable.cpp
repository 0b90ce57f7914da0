#include "port/call/callable.h"

#include <algorithm>
#include <utility>

#include "port/call/refusal.h"
#include "port/spec/arguments.h"

namespace rewarp::port {
namespace {

using namespace std::string_view_literals;
using Kind = CallValue::Kind;

/// These leave alone what the value's kind does not use: to store a Number is slow.
void setTensor(CallValue& value, const void* tensor) {
  value.kind = tensor != nullptr ? Kind::Tensor : Kind::None;
  value.tensor = static_cast<const DLTensor*>(tensor);
  value.typeName = tensor != nullptr ? "a tensor"sv : "None"sv;
}

void setScalar(CallValue& value, Kind kind, Number number, std::string_view typeName) {
  value.kind = kind;
  value.number = number;
  value.tensor = nullptr;
  value.typeName = typeName;
}

void setPacked(CallValue& value, const TVMFFIAny& any) {
  // The DLTensor follows the object's header.
  if (any.type_index == kTVMFFITensor) return setTensor(value, any.v_obj != nullptr ? any.v_obj + 1 : nullptr);
  if (any.type_index == kTVMFFIDLTensorPtr || any.type_index == kTVMFFIOpaquePtr) return setTensor(value, any.v_ptr);
  switch (any.type_index) {
    case kTVMFFINone: return setTensor(value, nullptr);
    case kTVMFFIInt: return setScalar(value, Kind::Integer, any.v_int64, "int");
    case kTVMFFIBool: return setScalar(value, Kind::Bool, any.v_int64 != 0 ? 1 : 0, "bool");
    case kTVMFFIFloat: return setScalar(value, Kind::Float, any.v_float64, "float");
    default: return setScalar(value, Kind::Other, 0, "a value of another type");
  }
}

void setPlain(CallValue& value, const void* address, const Signature::Slot& slot) {
  if (slot.scalar == nullptr) return setTensor(value, *static_cast<const void* const*>(address));
  const DataType type = plainTypeOf(slot.scalar->type);
  const Number number = loadNumber(type, static_cast<const std::byte*>(address));
  setScalar(value, isFloat(type) ? Kind::Float : Kind::Integer, number, "a number");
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
  if (std::cmp_not_equal(count, frame->values.size())) {
    refuseCall("", "{}: num_args should be {}, got {}", binding_.kernel().name, frame->values.size(), count);
  }
  if (arguments == nullptr && count != 0) refuseCall("", "{}: args pointer is NULL", binding_.kernel().name);
  for (int32_t i = 0; i < count; ++i) setPacked(frame->values[i], arguments[i]);
  signature_.checkPacked(frame->values, frame->checked);
  launch(*frame, frame->checked);
}

void Callable::callPlain(const void* const* addresses) {
  const Lease frame(*this);
  for (size_t i = 0; i < frame->values.size(); ++i)
    setPlain(frame->values[i], addresses[i], signature_.packedSlots()[i]);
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
