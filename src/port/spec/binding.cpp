#include "port/spec/binding.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "ir/walk.h"
#include "port/spec/parts.h"

namespace rewarp::port {
namespace {

bool isScalar(const ir::Layout& layout) {
  return layout.fields.size() == 1 && layout.fields[0].indirections == 0 && layout.fields[0].count == 1;
}

Node reference(const std::string& name, const Origin& origin) {
  return {.kind = Node::Kind::Text, .name = name, .text = name, .origin = origin};
}

/// A variable in a namespace also answers to its own name, where no other does.
std::optional<size_t> findVariable(const ir::Program& program, const std::string& name) {
  std::vector<size_t> found;
  for (size_t i = 0; i < program.globals.size(); ++i) {
    const ir::Global& global = program.globals[i];
    if (global.space == ir::Global::Space::Literal) continue;
    if (global.name == name) return i;
    if (global.name.ends_with("::" + name)) found.push_back(i);
  }
  return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
}

/// The items of a list have no names, and give the parameters in order.
void nameInOrder(std::vector<Node>& arguments, const ir::Kernel& kernel) {
  if (arguments.empty() || !arguments.front().name.empty()) return;
  if (arguments.size() != kernel.parameters.size()) {
    arguments.back().origin.fail("argument_mismatch",
                                 fmt::format("`{}` has {} parameters, and the list has {}", kernel.name,
                                             kernel.parameters.size(), arguments.size()));
  }
  for (size_t i = 0; i < arguments.size(); ++i) arguments[i].name = kernel.parameters[i].name;
}

/// Runs one check, and keeps its errors so that the user sees them all at once.
void attempt(std::vector<Diagnostic>& errors, const auto& check) {
  try {
    check();
  } catch (const Error& error) {
    errors.insert(errors.end(), error.diagnostics().begin(), error.diagnostics().end());
  }
}

}  // namespace

Binding::Binding(Spec spec, std::shared_ptr<const ir::Program> program, size_t kernel)
    : spec_(std::move(spec)), program_(std::move(program)), kernel_(kernel) {
  nameInOrder(spec_.arguments, this->kernel());
  std::vector<Diagnostic> errors;
  for (const ir::Parameter& parameter : this->kernel().parameters) attempt(errors, [&] { bindParameter(parameter); });
  bindOtherNames(errors);
  if (errors.empty()) rejectUnusedNames(errors);
  if (errors.empty()) checkValues(errors);
  if (!errors.empty()) throw Error(Failure::BadInput, std::move(errors));
  listMissing();
  warnOfUnsetConstants();
}

void Binding::bindParameter(const ir::Parameter& parameter) {
  const std::string& name = parameter.name;
  const ir::Layout layout = layoutOf(kernel(), parameter);
  const uint64_t size =
      parameter.aggregateSize != 0 ? parameter.aggregateSize : sizeOf(kernel().typeOf(parameter.value));
  const auto bind = [&](const Node& argument) {
    parameters_.push_back(makeRecipe(name, layout, size, argument, spec_, tables_));
    if (!isScalar(layout) || parameters_.back().contents.empty()) return;
    argument.origin.fail("argument_mismatch", fmt::format("the kernel's `{}` is a scalar, and takes no tensor", name),
                         "give it under `symbols`");
  };

  const auto argument = std::ranges::find(spec_.arguments, name, &Node::name);
  if (argument != spec_.arguments.end()) return bind(*argument);
  if (const auto tensor = spec_.findTensor(name)) return bind(reference(name, spec_.tensors[*tensor].origin));
  const Origin declaration{.location = program_->resolve(kernel().location)};
  if (!name.empty() && (isScalar(layout) || spec_.findSymbol(name))) {
    return bind(reference(name, spec_.symbols[spec_.declareSymbol(name, declaration)].origin));
  }

  parameters_.push_back({.name = name, .size = size});
  // The kernel cannot read a parameter that has no name or no fields.
  if (name.empty() || (layout.fields.empty() && size == 1)) return;
  const bool isPointer = parameter.aggregateSize == 0 && layout.fields[0].indirections == 1;
  missing_.push_back(declaration.diagnostic(
      "missing_argument", fmt::format("the spec gives nothing for the parameter `{}` of `{}`", name, kernel().name),
      isPointer ? fmt::format("add `{0}` to `tensors`, or `{0}: null` to `arguments`", name)
                : fmt::format("add `{}` to `arguments`, as a map of its fields or a list", name)));
}

void Binding::bindVariable(size_t index, const Node& argument) {
  const ir::Global& global = program_->globals[index];
  VariableBinding variable{index, makeRecipe(global.name, global.layout, global.size, argument, spec_, tables_)};
  const std::vector<Recipe::Contents>& contents = variable.recipe.contents;
  if (argument.kind == Node::Kind::Text && !contents.empty() && global.space == ir::Global::Space::Device &&
      spec_.tensors[contents[0].tensor].isOutput()) {
    for (const ir::Global& other : program_->globals) {
      if (std::ranges::count(other.relocations, index, &ir::Global::Relocation::global) == 0) continue;
      argument.origin.fail("argument_mismatch", fmt::format("`{}` points to `{}`, which therefore cannot be an output",
                                                            other.name, global.name));
    }
    variable.storage = contents[0].tensor;
  }
  variables_.push_back(std::move(variable));
}

/// Binds the arguments, tensors and symbols that are named like no parameter to the variables that they are named like.
void Binding::bindOtherNames(std::vector<Diagnostic>& errors) {
  std::vector<Node> others = spec_.arguments;
  for (const TensorSpec& tensor : spec_.tensors) others.push_back(reference(tensor.name, tensor.origin));
  for (const Symbol& symbol : spec_.symbols) {
    if (symbol.definition) others.push_back(reference(symbol.name, symbol.origin));
  }
  for (size_t i = 0; i < others.size(); ++i) {
    const Node& other = others[i];
    if (std::ranges::count(kernel().parameters, other.name, &ir::Parameter::name) != 0) continue;
    const std::optional<size_t> global = findVariable(*program_, other.name);
    if (global && std::ranges::count(variables_, *global, &VariableBinding::global) == 0) {
      attempt(errors, [&] { bindVariable(*global, other); });
    } else if (!global && i < spec_.arguments.size()) {
      errors.push_back(noSuchName(other.name, other.origin));
    }
  }
}

void Binding::rejectUnusedNames(std::vector<Diagnostic>& errors) const {
  std::vector<size_t> used;
  for (const Recipe& recipe : parameters_) collectTensors(recipe, used);
  for (const VariableBinding& variable : variables_) collectTensors(variable.recipe, used);
  for (size_t i = 0; i < spec_.tensors.size(); ++i) {
    const TensorSpec& tensor = spec_.tensors[i];
    if (std::ranges::count(used, i) != 0) continue;
    const bool isHidden = std::ranges::count(spec_.arguments, tensor.name, &Node::name) != 0;
    errors.push_back(isHidden ? tensor.origin.diagnostic("unknown_name", "`arguments` gives this name another value")
                              : noSuchName(tensor.name, tensor.origin));
  }

  std::vector<std::string_view> known;
  for (const Symbol& symbol : spec_.symbols) {
    if (!symbol.unclaimed) known.push_back(symbol.name);
  }
  for (const Symbol& symbol : spec_.symbols) {
    if (!symbol.unclaimed) continue;
    errors.push_back(symbol.origin.diagnostic(
        "unknown_name", fmt::format("neither the spec nor the kernel has a symbol `{}`", symbol.name),
        suggest(symbol.name, known)));
  }
}

Diagnostic Binding::noSuchName(const std::string& name, const Origin& origin) const {
  std::vector<std::string_view> known;
  for (const ir::Parameter& parameter : kernel().parameters) known.push_back(parameter.name);
  for (const ir::Global& global : program_->globals) {
    if (global.space != ir::Global::Space::Literal) known.push_back(global.name);
  }
  return origin.diagnostic("unknown_name", fmt::format("`{}` has no parameter or variable `{}`", kernel().name, name),
                           suggest(name, known));
}

/// Finds at once what a launch with the spec's own values would.
void Binding::checkValues(std::vector<Diagnostic>& errors) const {
  const SymbolValues values = spec_.values();
  const auto check = [&](const Recipe& recipe) {
    std::vector<std::byte> bytes(recipe.scalars.empty() ? 0 : recipe.size);
    for (const Recipe::Scalar& scalar : recipe.scalars) {
      if (scalar.value.isKnown(values)) attempt(errors, [&] { scalar.store(values, bytes.data()); });
    }
  };
  std::ranges::for_each(parameters_, check);
  std::ranges::for_each(variables_, check, &VariableBinding::recipe);
  for (const TensorSpec& tensor : spec_.tensors) {
    if (!tensor.dtype || !isFloat(*tensor.dtype)) continue;
    for (const Expression& value : tensor.init.values) attempt(errors, [&] { spec_.requireNoDivision(value); });
  }
}

void Binding::listMissing() {
  if (!spec_.launch.isComplete()) {
    missing_.push_back(spec_.launch.origin.diagnostic(
        "missing_launch", fmt::format("the spec gives no `{}`", spec_.launch.grid.empty() ? "grid" : "block"),
        "copy the host's <<<grid, block>>>, as in `launch: {grid: [\"ceil_div(n, 256)\"], block: [256]}`"));
  }
  for (const TensorSpec& tensor : spec_.tensors) {
    if (!tensor.dtype) {
      missing_.push_back(
          tensor.origin.diagnostic("missing_dtype", "it has no `dtype`", "add one, as in `dtype: float32`"));
    }
    if (!tensor.shape) {
      missing_.push_back(tensor.origin.diagnostic("missing_shape", "it has no `shape`", "add one, as in `shape: [n]`"));
    }
  }
  for (const Symbol& symbol : spec_.symbols) {
    if (symbol.definition) continue;
    missing_.push_back(symbol.origin.diagnostic(
        "missing_symbol", fmt::format("`{}` has no value", symbol.name),
        fmt::format("add `{0}: VALUE` to the spec's `symbols`, or pass --set {0}=VALUE", symbol.name)));
  }
}

/// Host code would fill these with cudaMemcpyToSymbol, and a run on zeros shows little.
void Binding::warnOfUnsetConstants() {
  std::vector<bool> settled(program_->globals.size());
  for (const VariableBinding& variable : variables_) settled[variable.global] = true;
  ir::walk(kernel(), kernel().body, [&](ir::OpId id) {
    const ir::Op& op = kernel()[id];
    if (op.opcode != ir::Opcode::GlobalAddress || settled[op.immediate]) return;
    settled[op.immediate] = true;
    const ir::Global& global = program_->globals[op.immediate];
    const bool isZero = global.relocations.empty() && std::ranges::all_of(global.initializer, std::logical_not{});
    if (global.space != ir::Global::Space::Constant || !isZero) return;
    spec_.warnings.push_back(
        {.severity = Severity::Warning,
         .code = "unset_constant",
         .message = fmt::format("the spec does not give `__constant__ {}`, so it is zero", global.name),
         .location = program_->resolve(op.location),
         .suggestedFix = fmt::format("add `{}` to `tensors` or `arguments`", global.name)});
  });
}

void Binding::requireComplete() const {
  if (!missing_.empty()) throw Error(Failure::BadInput, missing_);
}

void Binding::collectTensors(const Recipe& recipe, std::vector<size_t>& found) const {
  const auto add = [&](size_t tensor) {
    if (std::ranges::count(found, tensor) == 0) found.push_back(tensor);
  };
  std::ranges::for_each(recipe.tensors, add, &Recipe::Reference::target);
  std::ranges::for_each(recipe.contents, add, &Recipe::Contents::tensor);
  for (const Recipe::Reference& table : recipe.tables) collectTensors(tables_[table.target], found);
}

std::vector<size_t> Binding::tensorsOfParameter(size_t parameter) const {
  std::vector<size_t> found;
  collectTensors(parameters_[parameter], found);
  return found;
}

std::vector<size_t> Binding::tensorsOfGlobal(size_t global) const {
  std::vector<size_t> found;
  for (const VariableBinding& variable : variables_) {
    if (variable.global == global) collectTensors(variable.recipe, found);
  }
  return found;
}

std::optional<size_t> Binding::tensorAt(size_t parameter) const {
  const Recipe& recipe = parameters_[parameter];
  if (kernel().parameters[parameter].aggregateSize != 0 || recipe.tensors.empty()) return std::nullopt;
  return recipe.tensors[0].target;
}

}  // namespace rewarp::port
