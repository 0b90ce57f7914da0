#include "port/spec/arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace rewarp::port {
namespace {

/// As much as any struct asks for.
constexpr size_t kAlignment = 256;

void storePointer(const std::byte* pointer, std::byte* to) {
  std::memcpy(to, static_cast<const void*>(&pointer), sizeof pointer);
}

[[noreturn]] void failSize(const Recipe& recipe, const Recipe::Contents& contents, const runtime::Buffer& tensor) {
  contents.origin.fail("argument_mismatch", fmt::format("tensor `{}` has {} bytes, and `{}` has room for {}",
                                                        tensor.name, tensor.size, recipe.name, contents.capacity));
}

[[noreturn]] void failBeyond(const Recipe::Reference& pointer, const runtime::Buffer& tensor) {
  pointer.origin.fail("argument_mismatch", fmt::format("it points {} bytes into tensor `{}`, which has {}",
                                                       pointer.skipped, tensor.name, tensor.size));
}

}  // namespace

Arguments::Arguments(const Binding& binding) : binding_(&binding) {
  for (const Recipe& parameter : binding.parameters()) {
    addresses_.push_back(storage_.emplace_back(parameter.size, kAlignment).data());
  }
  for (const Recipe& table : binding.tables()) storage_.emplace_back(table.size, kAlignment);
}

void Arguments::fill(const Recipe& recipe, std::byte* bytes, const SymbolValues& values) const {
  std::memset(bytes, 0, recipe.size);
  for (const Recipe::Scalar& scalar : recipe.scalars) scalar.store(values, bytes);
  for (const Recipe::Reference& pointer : recipe.tensors) {
    const runtime::Buffer& tensor = buffers_[pointer.target];
    if (pointer.skipped > tensor.size) failBeyond(pointer, tensor);
    storePointer(tensor.data + pointer.skipped, bytes + pointer.offset);
  }
  for (const Recipe::Reference& table : recipe.tables)
    storePointer(storage_[addresses_.size() + table.target].data(), bytes + table.offset);
  for (const Recipe::Contents& contents : recipe.contents) {
    const runtime::Buffer& tensor = buffers_[contents.tensor];
    if (tensor.size > contents.capacity) failSize(recipe, contents, tensor);
    std::copy_n(tensor.data, tensor.size, bytes + contents.offset);
  }
}

void Arguments::bindVariable(const VariableBinding& variable, const SymbolValues& values) {
  runtime::Buffer& global = globals_[variable.global];
  if (!variable.storage) return fill(variable.recipe, global.data, values);
  const runtime::Buffer& tensor = buffers_[*variable.storage];
  if (tensor.size != global.size) failSize(variable.recipe, variable.recipe.contents[0], tensor);
  global = tensor;
}

runtime::Launch Arguments::bind(const SymbolValues& values, std::span<const runtime::Buffer> tensors,
                                std::span<const runtime::Buffer> globals) {
  const Binding& binding = *binding_;
  if (tensors.size() != binding.spec().tensors.size() || globals.size() != binding.program().globals.size()) {
    internalError("a launch is given other buffers than its binding has");
  }
  buffers_.assign(tensors.begin(), tensors.end());
  globals_.assign(globals.begin(), globals.end());
  for (size_t i = 0; i < addresses_.size(); ++i) fill(binding.parameters()[i], storage_[i].data(), values);
  for (size_t i = 0; i < binding.tables().size(); ++i) {
    const Recipe& table = binding.tables()[i];
    std::byte* bytes = storage_[addresses_.size() + i].data();
    fill(table, bytes, values);
    buffers_.push_back({table.name, bytes, table.size, sizeof(void*)});
  }
  for (const VariableBinding& variable : binding.variables()) bindVariable(variable, values);

  const LaunchSpec& spec = binding.spec().launch;
  const Geometry geometry = spec.evaluate(values);
  runtime::Launch launch{geometry.grid, geometry.block, geometry.sharedBytes, addresses_, buffers_, globals_};
  try {
    runtime::validateLaunch(binding.program(), binding.kernel(), launch);
  } catch (const Error& error) {
    const Diagnostic& refusal = error.diagnostics().front();
    spec.origin.fail(refusal.code, refusal.message, refusal.suggestedFix);
  }
  return launch;
}

}  // namespace rewarp::port
