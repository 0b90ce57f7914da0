#include "intent/plan/shape.h"

namespace rewarp::intent {

std::vector<int64_t> Shape::values(const ir::Kernel& kernel) const {
  std::vector<int64_t> all;
  all.reserve(arguments.size() + kSharedVariable + 1);
  for (size_t i = 0; i < arguments.size(); ++i) {
    all.push_back(signExtend(arguments[i].bits, kernel.typeOf(kernel.parameters[i].value)));
  }
  all.insert(all.end(), {grid.x, grid.y, grid.z, block.x, block.y, block.z, dynamicSharedBytes});
  return all;
}

std::vector<std::string> variableNames(const TilePlan& plan) {
  std::vector<std::string> names;
  names.reserve(plan.parameters.size() + kSharedVariable + 1);
  for (const TilePlan::Parameter& parameter : plan.parameters) names.push_back(parameter.name);
  names.insert(names.end(),
               {"gridDim.x", "gridDim.y", "gridDim.z", "blockDim.x", "blockDim.y", "blockDim.z", "launch.shared"});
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
