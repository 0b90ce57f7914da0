#include "intent/plan/shape.h"

namespace rewarp::intent {
namespace {

template <typename TypeOf>
std::vector<int64_t> valuesOf(const Shape& shape, const TypeOf& typeOf) {
  std::vector<int64_t> all;
  all.reserve(shape.arguments.size() + kQuotientVariable);
  for (size_t i = 0; i < shape.arguments.size(); ++i) all.push_back(signExtend(shape.arguments[i].bits, typeOf(i)));
  for (const Dim3& extents : {shape.grid, shape.block}) all.insert(all.end(), {extents.x, extents.y, extents.z});
  all.push_back(shape.dynamicSharedBytes);
  return all;
}

}  // namespace

std::vector<int64_t> Shape::values(const ir::Kernel& kernel) const {
  return valuesOf(*this, [&](size_t i) { return kernel.typeOf(kernel.parameters[i].value); });
}

std::vector<int64_t> Shape::values(const TilePlan& plan) const {
  return valuesOf(*this,
                  [&](size_t i) { return plan.parameters[i].isTensor ? ir::Type::Ptr : plan.parameters[i].type; });
}

std::vector<std::string> variableNames(const TilePlan& plan) {
  std::vector<std::string> names;
  names.reserve(plan.parameters.size() + kSharedVariable + 1);
  for (const TilePlan::Parameter& parameter : plan.parameters) names.push_back(parameter.name);
  names.insert(names.end(),
               {"gridDim.x", "gridDim.y", "gridDim.z", "blockDim.x", "blockDim.y", "blockDim.z", "launch.shared"});
  const auto operand = [&](const Size& size) {
    const std::string text = print(size, names);
    return text.find(' ') == std::string::npos ? text : '(' + text + ')';
  };
  for (const auto& [dividend, divisor] : plan.quotients) {
    names.push_back('(' + operand(dividend) + " / " + operand(divisor) + ')');
  }
  return names;
}

ir::Type storageType(DataType type) {
  using enum ir::Type;
  switch (type) {
    case DataType::Float16: return F16;
    case DataType::BFloat16: return BF16;
    case DataType::Float32: return F32;
    case DataType::Float64: return F64;
    default: return sizeOf(type) == 1 ? I8 : sizeOf(type) == 2 ? I16 : sizeOf(type) == 4 ? I32 : I64;
  }
}

std::vector<TilePlan::Parameter> planParameters(const ir::Kernel& kernel, const Shape& shape) {
  std::vector<TilePlan::Parameter> parameters;
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const ir::Parameter& parameter = kernel.parameters[i];
    const ir::Type type = kernel.typeOf(parameter.value);
    const std::vector<ir::Field>& fields = parameter.layout.fields;
    std::optional<DataType> element = shape.arguments[i].element;
    if (!element && fields.size() == 1 && fields.front().indirections == 1) element = fields.front().element;
    const bool isTensor = type == ir::Type::Ptr;
    parameters.push_back({parameter.name, isTensor ? storageType(element.value_or(DataType::UInt8)) : type, isTensor});
  }
  return parameters;
}

}  // namespace rewarp::intent
