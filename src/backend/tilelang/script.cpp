#include "backend/tilelang/script.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/ascendc/project/templates.h"

namespace rewarp::tilelang {
namespace {

/// The first group is of the Python in a program. The second is of the C and Ascend C that TileLang makes of it, where
/// a parameter keeps its name and would hide these.
constexpr std::string_view kTaken =
    " CORES DEVICE KERNELS OPTIONS PARAMETERS Refusal SIDE T TILE abs address_of all are_apart as_signed bits_of block "
    "bytes "
    "compiled core cuda_block cuda_grid cuda_shared_bytes f32 f64 flat fmax fmin from_bfloat16 functools getattr "
    "has_bytes lane launch len libm max min operator ordered range require require_cuda_launch small struct "
    "tilelang to_bfloat16 to_int32 torch vid workspace zip "
    "AscendC blockDim blockIdx block_idx block_num call gridDim ldexp memcpy stream threadIdx tl ";

/// C has a function for each op of this name, and another with an f.
bool isInLibm(std::string_view name) {
  const auto isOp = [](std::string_view text) { return text == "trunc" || ir::parseOpcode(text).has_value(); };
  return isOp(name) || (name.ends_with('f') && isOp(name.substr(0, name.size() - 1)));
}

}  // namespace

std::string Names::fresh(const std::string& base) {
  const bool isTaken = kTaken.find(" " + base + " ") != std::string_view::npos || isInLibm(base);
  std::string name = base;
  if (!isTaken && used_.insert(name).second) return name;
  for (int number = 2;; ++number) {
    name = fmt::format("{}_{}", base, number);
    if (used_.insert(name).second) return name;
  }
}

std::string Signature::scalar(const std::string& name, const std::string& dtype, const std::string& value) {
  const std::string key = name + " " + value;
  const auto found = std::ranges::find(scalars_, key, &Parameter::key);
  if (found != scalars_.end()) return found->name;
  return scalars_.emplace_back(key, name == value ? name : fresh(name), "T." + dtype, value).name;
}

std::string Signature::size(const std::string& name, const Size& value) {
  // A proof for one shape has only constants. As arguments, they let other shapes use the compiled kernel.
  if (const auto fixed = value.constant(); fixed && !module_.isForOneShape && *fixed == static_cast<int32_t>(*fixed)) {
    return std::to_string(*fixed);
  }
  return scalar(name, "int32", fmt::format("small({})", print(value, module_.variables)));
}

std::string Signature::extent(AxisId axis) {
  const auto& [name, extent] = module_.plan.axes[axis];
  if (extent.constant()) return size(name + "_extent", std::max<int64_t>(*extent.constant(), 0));
  return scalar(name + "_extent", "int32", fmt::format("small(max({}, 0))", print(extent, module_.variables)));
}

std::string Signature::tensor(uint32_t index, bool isWritten) {
  const TilePlan::Parameter& parameter = module_.plan.parameters[index];
  const std::string& tensor = isWritten ? parameter.name : module_.sources[index];
  if (std::ranges::count(tensors_, tensor, &Parameter::name) == 0) {
    const std::string length = fresh(tensor + "_length");
    // The fork's manual has T.dynamic too, but its code does not.
    lengths_ +=
        fmt::format("{0} = T.{1}(\"{0}\")\n", length, module_.dialect == Dialect::AscendA2 ? "symbolic" : "dynamic");
    tensors_.push_back({"", tensor,
                        fmt::format("T.Tensor(({},), \"{}\")", length, storedAs(parameter.type, module_.dialect)),
                        tensor});
  }
  return tensor;
}

std::string Signature::element(const TilePlan::Access& access, const std::map<AxisId, std::string>& indices,
                               bool isWritten) {
  const TilePlan::Parameter& parameter = module_.plan.parameters[access.tensor];
  std::vector<std::string> terms;
  for (const auto& [axis, stride] : access.strides) {
    const std::string& index = indices.at(axis);
    const std::string name = fmt::format("{}_{}_stride", parameter.name, module_.plan.axes[axis].name);
    if (stride != 0) terms.push_back(stride == 1 ? index : index + " * " + size(name, stride));
  }
  if (const auto offset = access.offset.constant(); !offset) {
    terms.push_back(size(parameter.name + "_offset", access.offset));
  } else if (*offset != 0 || terms.empty()) {
    terms.push_back(std::to_string(*offset));
  }
  return fmt::format("{}[{}]", tensor(access.tensor, isWritten), fmt::join(terms, " + "));
}

std::string Signature::define(const std::string& name, const std::string& body) const {
  std::string text = fmt::format("{}\n\n@T.prim_func\ndef {}(\n", lengths_, name);
  for (const auto* group : {&tensors_, &scalars_}) {
    for (const Parameter& parameter : *group)
      text += fmt::format("    {}: {},\n", parameter.name, parameter.annotation);
  }
  return text + "):\n" + ascendc::prefixLines("    ", body);
}

std::string Signature::call(const std::string& name) const {
  std::vector<std::string> values;
  for (const auto* group : {&tensors_, &scalars_}) {
    for (const Parameter& parameter : *group) values.push_back(parameter.value);
  }
  return fmt::format("compiled({})({})", name, fmt::join(values, ", "));
}

std::string dtypeOf(ir::Type type) {
  if (type == ir::Type::I1) return "bool";
  if (type == ir::Type::BF16) return "bfloat16";
  return fmt::format("{}{}", isFloat(type) ? "float" : "int", bitWidth(type));
}

std::string storedAs(ir::Type type, Dialect dialect) {
  return type == ir::Type::BF16 && dialect == Dialect::Cpu ? "int16" : dtypeOf(type);
}

}  // namespace rewarp::tilelang
