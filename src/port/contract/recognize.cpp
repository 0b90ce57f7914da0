#include "port/contract/recognize.h"

#include <algorithm>
#include <numeric>

#include "intent/plan/guard.h"
#include "port/spec/tensor.h"

namespace rewarp::port {
namespace {

/// More than any machine's memory.
constexpr uint64_t kAddressSpacing = uint64_t{1} << 48;

uint64_t addressOf(size_t object) { return (object + 1) * kAddressSpacing; }

intent::Shape::Argument withLayout(intent::Shape::Argument argument, const TensorType& type) {
  std::vector<int64_t> axes(type.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, {}, [&](int64_t axis) { return std::pair(-type.strides[axis], axis); });
  std::vector<int64_t>& extents = argument.extents.emplace();
  for (const int64_t axis : axes) {
    extents.push_back(type.shape[axis]);
    argument.strides.push_back(type.strides[axis]);
  }
  std::erase_if(axes, [&](int64_t axis) { return type.shape[axis] == 1; });
  if (!std::ranges::is_sorted(axes)) argument.order = std::move(axes);
  return argument;
}

intent::Shape::Argument tensorArgument(const Spec& spec, size_t index, const SymbolValues& values) {
  const TensorSpec& tensor = spec.tensors[index];
  const TensorType type = TensorType::evaluate(tensor, values);
  if (!tensor.aliasGroup.empty()) {
    index = std::ranges::find(spec.tensors, tensor.aliasGroup, &TensorSpec::aliasGroup) - spec.tensors.begin();
  }
  return withLayout({addressOf(index), type.bytes(), type.dtype}, type);
}

intent::Shape::Argument argumentOf(const Binding& binding, size_t parameter, const SymbolValues& values) {
  if (const std::optional<size_t> tensor = binding.tensorAt(parameter)) {
    return tensorArgument(binding.spec(), *tensor, values);
  }
  const Recipe& recipe = binding.parameters()[parameter];
  const uint64_t address = addressOf(binding.spec().tensors.size() + parameter);
  if (binding.kernel().parameters[parameter].aggregateSize != 0) return {address, recipe.size};
  if (!recipe.tables.empty()) return {address, binding.tables()[recipe.tables.front().target].size};

  intent::Shape::Argument scalar;
  for (const Recipe::Scalar& part : recipe.scalars) part.store(values, reinterpret_cast<std::byte*>(&scalar.bits));
  return scalar;
}

}  // namespace

std::variant<intent::Shape, intent::Obstacle> shapeOf(const Binding& binding, const SymbolValues& values) {
  const ir::Kernel& kernel = binding.kernel();
  if (!kernel.rejections.empty()) return intent::Obstacle{"the kernel cannot run", kernel.rejections.front().location};
  if (!binding.missing().empty()) return intent::Obstacle{"the spec does not give the whole launch"};
  try {
    const auto [grid, block, sharedBytes] = binding.spec().launch.evaluate(values);
    const std::vector<const void*> arguments(kernel.parameters.size());
    const std::vector<runtime::Buffer> globals(binding.program().globals.size());
    runtime::validateLaunch(binding.program(), kernel, {grid, block, sharedBytes, arguments, {}, globals});

    intent::Shape shape{grid, block, sharedBytes};
    for (size_t i = 0; i < kernel.parameters.size(); ++i) shape.arguments.push_back(argumentOf(binding, i, values));
    return shape;
  } catch (const Error& error) {
    if (error.failure() != Failure::BadInput) throw;
    return intent::Obstacle{error.what()};
  }
}

intent::Recognition admit(intent::Theorem theorem, const ir::Kernel& kernel, const intent::Shape& shape) {
  if (const std::optional<std::string> need = intent::whyNot(theorem.guard, theorem.plan, shape)) {
    return intent::Obstacle{"the proof " + *need, kernel.location};
  }
  return theorem;
}

intent::Recognition recognize(const Binding& binding, const intent::Budget& budget) {
  const auto launch = shapeOf(binding, binding.spec().values());
  if (const auto* obstacle = std::get_if<intent::Obstacle>(&launch)) return *obstacle;
  const auto& shape = std::get<intent::Shape>(launch);
  intent::Recognition recognition = intent::recognize(binding.kernel(), shape, budget);
  auto* theorem = std::get_if<intent::Theorem>(&recognition);
  return theorem != nullptr ? admit(std::move(*theorem), binding.kernel(), shape) : recognition;
}

}  // namespace rewarp::port
