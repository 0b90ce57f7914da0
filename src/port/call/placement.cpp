// Which of a signature's slots each value of a call is for.

#include "port/call/refusal.h"
#include "port/call/signature.h"

namespace rewarp::port {

void Signature::place(std::span<const CallValue> positional, std::span<const Keyword> keywords,
                      CheckedCall& call) const {
  const std::string& kernel = binding_->kernel().name;
  call.given.assign(slots_.size(), nullptr);
  const auto isTensor = [](const CallValue& value) { return value.kind == CallValue::Kind::Tensor; };
  const bool skips = positional.size() <= tensors_.size() && std::ranges::all_of(positional, isTensor);
  if (const size_t count = binding_->parameters().size(); !skips && positional.size() > count) {
    refuseCall(usage(), "{}: num_args should be {}, got {}", kernel, count, positional.size());
  }
  for (size_t i = 0; i < positional.size(); ++i) place(skips ? tensors_[i].slot : i, positional[i], call);
  for (const Keyword& keyword : keywords) place(slotNamed(keyword.name), keyword.value, call);
  for (const TensorRule& rule : tensors_) {
    if (call.given[rule.slot] != nullptr) continue;
    refuseCall(usage(), "{}: num_args should be {}, counting tensors, and {} is missing", kernel, tensors_.size(),
               rule.spec->name);
  }
}

void Signature::place(size_t slot, const CallValue& value, CheckedCall& call) const {
  if (call.given[slot] != nullptr) {
    refuseCall(usage(), "kernel {} got argument {} twice", binding_->kernel().name, slots_[slot].name);
  }
  if (slots_[slot].kind == Slot::Kind::Fixed) checkFixed(slot, value);
  call.given[slot] = &value;
}

void Signature::checkFixed(size_t slot, const CallValue& value) const {
  if (value.kind == CallValue::Kind::None) return;
  refuseCall(usage(), "kernel {} argument {} is given by the spec, and takes only None", binding_->kernel().name,
             slots_[slot].name);
}

size_t Signature::slotNamed(std::string_view name) const {
  // A parameter that the spec gives may have the name of the tensor or the symbol that it is given.
  const auto found = std::ranges::find_if(
      slots_, [&](const Slot& slot) { return slot.kind != Slot::Kind::Fixed && slot.name == name; });
  if (found != slots_.end()) return found - slots_.begin();
  std::vector<std::string_view> known;
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].name == name) return i;
    if (slots_[i].kind != Slot::Kind::Fixed) known.push_back(slots_[i].name);
  }
  refuseCall(suggest(name, known), "kernel {} has no argument {}", binding_->kernel().name, name);
}

}  // namespace rewarp::port
