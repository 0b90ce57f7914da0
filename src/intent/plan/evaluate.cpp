#include "intent/plan/evaluate.h"

#include <fmt/core.h>

#include <cstring>

#include "intent/plan/evaluator.h"
#include "ir/evaluate.h"
#include "support/diagnostic.h"

namespace rewarp::intent {
namespace {

struct Memory {
  using Value = uint64_t;

  static Value constant(ir::Type /*type*/, uint64_t bits) { return bits; }
  Value scalar(uint64_t parameter) const {
    return shape.arguments[parameter].bits & allOnes(plan.parameters[parameter].type);
  }
  static Value map(ir::Opcode opcode, ir::Type operand, ir::Type result, Value a, Value b, Value c) {
    return ir::evaluate(opcode, operand, result, a, b, c);
  }

  Value load(const FixedAccess& access, std::span<const int64_t> indices) const {
    const std::span<std::byte> bytes = element(access, indices);
    Value bits = 0;
    std::memcpy(&bits, bytes.data(), bytes.size());
    return bits;
  }

  std::span<std::byte> element(const FixedAccess& access, std::span<const int64_t> indices) const {
    const TilePlan::Parameter& tensor = plan.parameters[access.tensor];
    const Shape::Argument& argument = shape.arguments[access.tensor];
    const uint32_t size = sizeOf(tensor.type);
    const int64_t index = access.at(indices);
    if (argument.bytes && static_cast<uint64_t>(index) >= *argument.bytes / size) {
      throw Error(Failure::BadInput,
                  Diagnostic{.code = "invalid_plan",
                             .message = fmt::format("the plan reaches {}[{}], but there are {} elements", tensor.name,
                                                    index, *argument.bytes / size)});
    }
    return {std::bit_cast<std::byte*>(argument.bits) + index * size, size};
  }

  const TilePlan& plan;
  const Shape& shape;
};

/// Calls `visit` with `indices` at each point of `axes`.
template <typename Visit>
void forEachPoint(const TilePlan& plan, uint64_t axes, std::vector<int64_t>& indices, const Visit& visit) {
  if (axes == 0) return visit();
  const int axis = std::countr_zero(axes);
  const int64_t extent = *plan.axes[axis].extent.constant();
  for (indices[axis] = 0; indices[axis] < extent; ++indices[axis])
    forEachPoint(plan, axes & (axes - 1), indices, visit);
}

}  // namespace

void evaluate(const TilePlan& plan, const Shape& shape) {
  const TilePlan fixed = specialize(plan, shape.values(plan));
  Memory memory{fixed, shape};
  Evaluator evaluator(fixed, memory);
  std::vector<int64_t> indices(fixed.axes.size());
  std::vector<std::pair<std::span<std::byte>, uint64_t>> stores;
  for (const TilePlan::Output& output : fixed.outputs) {
    const FixedAccess access(output.access);
    forEachPoint(fixed, axesOf(output.access), indices,
                 [&] { stores.emplace_back(memory.element(access, indices), evaluator.at(output.value, indices)); });
  }
  for (const auto& [bytes, bits] : stores) std::memcpy(bytes.data(), &bits, bytes.size());
}

}  // namespace rewarp::intent
