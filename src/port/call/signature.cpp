#include "port/call/signature.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/walk.h"
#include "port/call/dtype.h"
#include "port/call/float8_use.h"

namespace rewarp::port {
namespace {

bool dependsOn(const Spec& spec, const Expression& expression, size_t symbol) {
  return std::ranges::any_of(expression.symbols(), [&](size_t mentioned) {
    const std::optional<Expression>& definition = spec.symbols[mentioned].definition;
    return mentioned == symbol || (definition && dependsOn(spec, *definition, symbol));
  });
}

}  // namespace

Signature::Signature(const Binding& binding) : binding_(&binding) {
  std::vector<Diagnostic> missing = binding.missing();
  std::erase_if(missing, [](const Diagnostic& diagnostic) { return diagnostic.code == "missing_symbol"; });
  if (!missing.empty()) throw Error(Failure::BadInput, std::move(missing));

  const ir::Kernel& kernel = binding.kernel();
  for (size_t i = 0; i < kernel.parameters.size(); ++i) addParameter(i);
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const bool isUsed = ir::anyOp(kernel, kernel.body, [&](const ir::Op& op) {
      return std::ranges::count(op.operands, kernel.parameters[i].value) != 0;
    });
    for (const size_t tensor : binding.tensorsOfParameter(i)) ruleFor(tensor).isUsed |= isUsed;
  }
  for (size_t i = 0; i < binding.spec().tensors.size(); ++i) ruleFor(i);
  for (const VariableBinding& variable : binding.variables()) {
    for (const size_t tensor : binding.tensorsOfGlobal(variable.global)) ruleFor(tensor).isUsed = true;
  }
  packedCount_ = slots_.size();
  for (size_t i = 0; i < binding.spec().symbols.size(); ++i) addSlot(Slot::Kind::Symbol, i);
  findForbiddenOverlaps();
  onlyMovesFloat8_ = onlyMovesFloat8(binding);
}

std::optional<size_t> Signature::findSlot(Slot::Kind kind, size_t index) const {
  const auto found =
      std::ranges::find_if(slots_, [&](const Slot& slot) { return slot.kind == kind && slot.index == index; });
  if (found == slots_.end()) return std::nullopt;
  return found - slots_.begin();
}

/// Returns the slot that a tensor or a symbol has already, if it has one.
size_t Signature::addSlot(Slot::Kind kind, size_t index) {
  if (const auto found = findSlot(kind, index)) return *found;
  const Spec& spec = binding_->spec();
  slots_.push_back({kind, kind == Slot::Kind::Tensor ? spec.tensors[index].name : spec.symbols[index].name, index});
  if (kind == Slot::Kind::Symbol) symbolSlots_.push_back(slots_.size() - 1);
  return slots_.size() - 1;
}

/// A tensor or a symbol that fills several parameters is given at the first.
void Signature::addParameter(size_t parameter) {
  const Recipe& recipe = binding_->parameters()[parameter];
  const bool isScalar = recipe.scalars.size() == 1 && sizeOf(recipe.scalars[0].type) == recipe.size;
  const auto symbol = isScalar ? binding_->spec().findSymbol(recipe.scalars[0].value.text()) : std::nullopt;
  if (const auto tensor = binding_->tensorAt(parameter); tensor && !findSlot(Slot::Kind::Tensor, *tensor)) {
    addSlot(Slot::Kind::Tensor, *tensor);
  } else if (symbol && !findSlot(Slot::Kind::Symbol, *symbol)) {
    Slot& slot = slots_[addSlot(Slot::Kind::Symbol, *symbol)];
    slot.scalar = recipe.scalars.data();
    slot.lowest = lowestOf(slot.scalar->type);
    slot.highest = highestOf(slot.scalar->type);
  } else {
    fixedSlots_.push_back(slots_.size());
    slots_.push_back({Slot::Kind::Fixed, recipe.name});
  }
}

/// Makes it, and the tensor's slot, if they are new.
TensorRule& Signature::ruleFor(size_t tensor) {
  const auto found = std::ranges::find(tensors_, tensor, &TensorRule::index);
  if (found != tensors_.end()) return *found;
  const TensorSpec& spec = binding_->spec().tensors[tensor];
  TensorRule rule{.spec = &spec,
                  .slot = addSlot(Slot::Kind::Tensor, tensor),
                  .index = tensor,
                  .dtype = toDLPack(*spec.dtype),
                  .elementSize = sizeOf(*spec.dtype),
                  .isPacked = spec.packedExtent.has_value()};
  for (size_t axis = 0; axis < spec.shape->size(); ++axis) {
    rule.shape.push_back(extentOf((*spec.shape)[axis]));
    if (spec.stride) rule.strides.push_back(extentOf((*spec.stride)[axis]));
  }
  if (spec.packedExtent) rule.shape.back() = extentOf(*spec.packedExtent);
  return tensors_.emplace_back(std::move(rule));
}

TensorRule::Extent Signature::extentOf(const Expression& expression) const {
  if (expression.symbols().empty()) return {.expression = &expression, .constant = expression.evaluateInteger({}, 0)};
  const std::optional<size_t> symbol = binding_->spec().findSymbol(expression.text());
  if (!symbol) return {.expression = &expression};
  const std::optional<Expression>& definition = binding_->spec().symbols[*symbol].definition;
  return {.expression = &expression, .symbol = definition && !definition->symbols().empty() ? std::nullopt : symbol};
}

/// As with `__restrict__`, tensors that are only read may share memory.
void Signature::findForbiddenOverlaps() {
  if (std::ranges::count(binding_->spec().assumptions, "no_alias", &Assumption::id) == 0) return;
  for (size_t second = 0; second < tensors_.size(); ++second) {
    for (size_t first = 0; first < second; ++first) {
      if (tensors_[first].spec->isOutput() || tensors_[second].spec->isOutput()) apart_.emplace_back(first, second);
    }
  }
}

bool Signature::followsPackedCall(size_t symbol) const {
  const auto givesIt = [&](const auto& extent) { return dependsOn(binding_->spec(), *extent.expression, symbol); };
  const auto hasIt = [&](const TensorRule& rule) {
    return std::ranges::any_of(rule.shape, givesIt) || std::ranges::any_of(rule.strides, givesIt);
  };
  return findSlot(Slot::Kind::Symbol, symbol) < packedCount_ || std::ranges::any_of(tensors_, hasIt);
}

std::string Signature::describe() const {
  std::vector<std::string_view> names;
  for (const Slot& slot : slots_) {
    if (names.size() == binding_->parameters().size()) names.emplace_back("*");
    names.push_back(slot.kind == Slot::Kind::Fixed ? std::string_view("None") : slot.name);
  }
  return fmt::format("{}({})", binding_->kernel().name, fmt::join(names, ", "));
}

}  // namespace rewarp::port
