#include "backend/ascendc/vector/tiling.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/ascendc/project/templates.h"
#include "intent/plan/given.h"
#include "intent/plan/guard.h"
#include "intent/plan/text.h"

namespace rewarp::ascendc::vector {
namespace {

using intent::Guard;
using ir::Type;

constexpr std::pair<const char*, const char*> kGeometry[] = {
    {"cuda_grid_x", "cuda_grid[0]"},     {"cuda_grid_y", "cuda_grid[1]"},   {"cuda_grid_z", "cuda_grid[2]"},
    {"cuda_block_x", "cuda_block[0]"},   {"cuda_block_y", "cuda_block[1]"}, {"cuda_block_z", "cuda_block[2]"},
    {"cuda_shared", "cuda_shared_bytes"}};

}  // namespace

std::string literalOf(float value) {
  if (std::isinf(value)) return value < 0 ? "-Infinity()" : "Infinity()";
  if (std::isnan(value)) return fmt::format("FromBits({:#x}U)", std::bit_cast<uint32_t>(value));
  const std::string digits = fmt::format("{}", value);
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

Tiling::Tiling(const intent::Theorem& theorem, const TilePlan& staged) : theorem_(theorem), staged_(staged) {
  for (const TilePlan::Parameter& parameter : theorem.plan.parameters) variables_.push_back(parameter.name + "_");
  for (const auto& [name, member] : kGeometry) variables_.emplace_back(name);
  for (size_t i = 0; i < staged.quotients.size(); ++i) variables_.push_back(fmt::format("cuda_quotient{}", i));
  variables_.emplace_back("Checked(cores)");
}

std::string Tiling::add(const Field& field) {
  for (int number = 1;; ++number) {
    const std::string name = number == 1 ? field.name : field.name + std::to_string(number);
    const auto found = std::ranges::find(fields_, name, &Field::name);
    if (found == fields_.end()) {
      fields_.push_back({name, field.type, field.value, field.mayOverflow});
    } else if (found->value != field.value) {
      continue;
    }
    return "t." + name;
  }
}

std::string Tiling::size(const std::string& name, const Size& size) {
  return add({name, "int64_t", print(size, variables_), !size.constant()});
}

std::string Tiling::extent(AxisId axis) { return size(staged_.axes[axis].name + "_extent", staged_.axes[axis].extent); }

std::string Tiling::stride(const TilePlan::Access& access, AxisId axis) {
  const std::string& tensor = staged_.parameters[access.tensor].name;
  return size(fmt::format("{}_{}_stride", tensor, staged_.axes[axis].name), strideOf(access, axis));
}

std::string Tiling::index(const TilePlan::Access& access, const std::map<AxisId, std::string>& indices) {
  std::vector<std::string> terms;
  for (const auto& [axis, index] : indices) {
    const Size step = strideOf(access, axis);
    if (step != 0) terms.push_back(step == 1 ? index : index + " * " + stride(access, axis));
  }
  if (access.offset != 0) terms.push_back(size(staged_.parameters[access.tensor].name + "_offset", access.offset));
  return terms.empty() ? "0" : fmt::format("{}", fmt::join(terms, " + "));
}

std::string Tiling::scalar(uint32_t parameter) {
  const auto& [name, type, isTensor] = staged_.parameters[parameter];
  std::string value = "arguments." + name;
  if (type == Type::I8) value = "static_cast<uint8_t>(" + value + ")";
  if (type == Type::F16) value = "FromHalf(" + value + ")";
  if (type == Type::BF16) value = "FromBfloat16(" + value + ")";
  const std::string field = add({name + "_value",
                                 isFloat(type)       ? "float"
                                 : type == Type::I64 ? "int64_t"
                                                     : "int32_t",
                                 value});
  return type == Type::I1 ? "(" + field + " != 0)" : field;
}

std::string Tiling::real(float value) {
  const auto countsTerms = [&](const TilePlan::Node& node) {
    if (node.kind != TilePlan::Node::Kind::Reduce) return false;
    const auto terms = static_cast<float>(staged_.axes[node.axis].extent.constant().value_or(0));
    return terms > 4 && (value == terms || value == terms - 1 || value == 1 / terms);
  };
  // In a plan for one shape, the divisor of a mean is a constant.
  return std::ranges::any_of(staged_.nodes, countsTerms) ? add({"mean_factor", "float", literalOf(value)})
                                                         : literalOf(value);
}

std::string Tiling::declareVariables() const {
  std::string text;
  auto variable = variables_.begin();
  const auto declare = [&](const std::string& value) {
    text += fmt::format("  [[maybe_unused]] const Checked {} = {};\n", *variable++, value);
  };
  for (const TilePlan::Parameter& parameter : theorem_.plan.parameters) {
    declare(fmt::format("{}Signed(arguments.{})", !parameter.isTensor && parameter.type == Type::I1 ? "-" : "",
                        parameter.name));
  }
  for (const auto& [name, member] : kGeometry) declare(std::string("arguments.") + member);
  for (const auto& [dividend, divisor] : staged_.quotients) {
    declare(fmt::format("Quotient({}, {})", print(dividend, variables_), print(divisor, variables_)));
  }
  return text;
}

std::string Tiling::checkGuard(std::vector<std::string>& requirements) const {
  const std::vector<std::string> names = variableNames(theorem_.plan);
  std::string text;
  const auto require = [&](const std::string& failure, const std::string& need) {
    text += fmt::format("  if ({}) return \"needs {}\";\n", failure, need);
    if (std::ranges::count(requirements, need) == 0) requirements.push_back(need);
  };
  // The proof is of launches that a GPU accepts.
  require("!IsCudaLaunch(arguments.cuda_grid, arguments.cuda_block)", "a grid and a block that CUDA accepts");
  for (const Guard::Condition& condition : theorem_.guard.conditions) {
    require(fmt::format("!{}({})", condition.kind == Guard::Condition::Kind::Zero ? "IsZero" : "IsNotNegative",
                        print(condition.size, variables_)),
            print(condition, names));
  }

  const std::vector<Guard::Reach>& reaches = theorem_.guard.reaches;
  for (size_t i = 0; i < reaches.size(); ++i) {
    const Guard::Reach& reach = reaches[i];
    const std::string& name = names[reach.tensor];
    text += fmt::format("  const Reach reach{}{{arguments.{}, arguments.cuda_tensor_bytes[{}], {}, {}}};\n", i, name,
                        reach.tensor, print(reach.begin, variables_), print(reach.end, variables_));
    if (reach.begin != reach.end) {
      require(fmt::format("!reach{}.Exists()", i),
              fmt::format("{} to have bytes {} to {}", name, print(reach.begin, names), print(reach.end, names)));
    }
    if (reach.alignment > 1) {
      require(fmt::format("!reach{}.IsAligned({})", i, reach.alignment),
              fmt::format("{} to be aligned to {} bytes", name, reach.alignment));
    }
    for (size_t j = 0; j < i; ++j) {
      if (reaches[j].tensor == reach.tensor || (!reaches[j].isWritten && !reach.isWritten)) continue;
      require(fmt::format("reach{}.Overlaps(reach{})", i, j),
              fmt::format("{} not to overlap {}", name, names[reaches[j].tensor]));
    }
  }
  return text;
}

void Tiling::finish(Operator& op) const {
  std::string members;
  std::string assignments;
  for (const auto& [name, type, value, mayOverflow] : fields_) {
    members += fmt::format("  {} {};\n", type, name);
    assignments += mayOverflow ? fmt::format("  if (!Assign(t.{}, {})) return \"needs sizes that do not overflow\";\n",
                                             name, value)
                               : fmt::format("  t.{} = {};\n", name, value);
  }
  op.files[op.name + "_tiling.h"] =
      fillTemplate("tiling.h", {{"NAME", op.name}, {"FIELDS", members.empty() ? "  int64_t unused;\n" : members}});
  op.files[op.name + "_tiling.asc"] =
      fillTemplate("tiling.asc", {{"NAME", op.name},
                                  {"CLAIM", isOnlyTested(theorem_) ? "only tested" : "proved"},
                                  {"LEVEL", op.isForOneShape ? "one shape" : "all shapes that pass the checks below"},
                                  {"PLAN", prefixLines("//   ", print(theorem_.plan))},
                                  {"VARIABLES", declareVariables()},
                                  {"CHECKS", checkGuard(op.requirements)},
                                  {"ASSIGNMENTS", assignments}});
  op.files["checked-sizes.h"] = fillTemplate("checked-sizes.h");
}

}  // namespace rewarp::ascendc::vector
