#include "port/call/signature.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/walk.h"

namespace rewarp::port {

Signature::Signature(const Binding& binding) : binding_(&binding) {
  std::vector<Diagnostic> missing = binding.missing();
  std::erase_if(missing, [](const Diagnostic& diagnostic) { return diagnostic.code == "missing_symbol"; });
  if (!missing.empty()) throw Error(Failure::BadInput, std::move(missing));

  for (size_t i = 0; i < binding.parameters().size(); ++i) parameterSlots_.push_back(addParameter(i));
  for (size_t i = 0; i < binding.spec().tensors.size(); ++i) addSlot(Slot::Kind::Tensor, i);
  for (size_t i = 0; i < binding.spec().symbols.size(); ++i) addSlot(Slot::Kind::Symbol, i);

  const ir::Kernel& kernel = binding.kernel();
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const auto uses = [&](const ir::Op& op) {
      return std::ranges::count(op.operands, kernel.parameters[i].value) != 0;
    };
    if (!ir::anyOp(kernel, kernel.body, uses)) continue;
    for (const size_t tensor : binding.tensorsOfParameter(i)) slots_[addSlot(Slot::Kind::Tensor, tensor)].isUsed = true;
  }
  for (const VariableBinding& variable : binding.variables()) {
    for (const size_t tensor : binding.tensorsOfGlobal(variable.global)) {
      slots_[addSlot(Slot::Kind::Tensor, tensor)].isUsed = true;
    }
  }
}

/// Returns the slot that a tensor or a symbol has already, if it has one.
size_t Signature::addSlot(Slot::Kind kind, size_t index) {
  const auto found =
      std::ranges::find_if(slots_, [&](const Slot& slot) { return slot.kind == kind && slot.index == index; });
  if (found != slots_.end()) return found - slots_.begin();
  const Spec& spec = binding_->spec();
  if (kind == Slot::Kind::Tensor) tensorSlots_.push_back(slots_.size());
  slots_.push_back({kind, kind == Slot::Kind::Tensor ? spec.tensors[index].name : spec.symbols[index].name, index});
  return slots_.size() - 1;
}

size_t Signature::addParameter(size_t parameter) {
  if (const auto tensor = binding_->tensorAt(parameter)) return addSlot(Slot::Kind::Tensor, *tensor);
  const Recipe& recipe = binding_->parameters()[parameter];
  for (const size_t tensor : binding_->tensorsOfParameter(parameter)) addSlot(Slot::Kind::Tensor, tensor);

  const bool isScalar = recipe.scalars.size() == 1 && sizeOf(recipe.scalars[0].type) == recipe.size;
  if (const auto symbol = isScalar ? binding_->spec().findSymbol(recipe.scalars[0].value.text()) : std::nullopt) {
    const size_t slot = addSlot(Slot::Kind::Symbol, *symbol);
    slots_[slot].scalar = &recipe.scalars[0];
    return slot;
  }
  slots_.push_back({Slot::Kind::Fixed, recipe.name});
  return slots_.size() - 1;
}

std::string Signature::describe() const {
  std::vector<std::string_view> names;
  names.reserve(slots_.size() + 1);
  for (const size_t slot : parameterSlots_)
    names.push_back(slots_[slot].kind == Slot::Kind::Fixed ? std::string_view("None") : slots_[slot].name);
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    if (std::ranges::count(parameterSlots_, slot) != 0) continue;
    if (names.size() == parameterSlots_.size()) names.emplace_back("*");
    names.push_back(slots_[slot].name);
  }
  return fmt::format("{}({})", binding_->kernel().name, fmt::join(names, ", "));
}

}  // namespace rewarp::port
