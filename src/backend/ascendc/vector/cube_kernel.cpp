#include <fmt/format.h>

#include "backend/ascendc/project/templates.h"
#include "backend/ascendc/vector/kernel.h"
#include "backend/ascendc/vector/operations.h"

namespace rewarp::ascendc::vector {

Kernel cubeKernel(const CubeStage& stage, const KernelContext& context) {
  const auto& [plan, tiling, operatorName, kernelName] = context;
  std::map<AxisId, std::string> indices{{stage.m, "row"}, {stage.n, "column"}};
  std::vector<std::string> extents;
  std::string batchIndices;
  std::string batches;
  std::string rest = "item / across / down";
  for (const AxisId axis : stage.batch) {
    extents.push_back(tiling.extent(axis));
    indices[axis] = fmt::format("batch{}", extents.size() - 1);
    batchIndices += fmt::format("    const int64_t {} = {} % {};\n", indices[axis], rest, extents.back());
    batches += extents.back() + " * ";
    rest += " / " + extents.back();
  }

  const auto nameOf = [&](const TilePlan::Access& access) { return context.plan.parameters[access.tensor].name; };
  const ir::Type type = plan.parameters[stage.a.tensor].type;
  const std::string aTransposed = stage.isATransposed ? "true" : "false";
  const std::string bTransposed = stage.isBTransposed ? "true" : "false";
  const std::string what = fmt::format("Multiplies {} by {} into {}, a block of the product at a time.",
                                       nameOf(stage.a), nameOf(stage.b), nameOf(stage.c));
  return {fillTemplate("cube-kernel", {{"WHAT", what},
                                       {"NAME", operatorName},
                                       {"KERNEL", kernelName},
                                       {"TYPE", elementTypeOf(type)},
                                       {"A_TRANSPOSED", aTransposed},
                                       {"B_TRANSPOSED", bTransposed},
                                       {"BATCHES", batches},
                                       {"BATCH_INDICES", batchIndices},
                                       {"A_INDEX", tiling.index(stage.a, indices)},
                                       {"B_INDEX", tiling.index(stage.b, indices)},
                                       {"C_INDEX", tiling.index(stage.c, indices)}}),
          fillTemplate("cube-launch", {{"KERNEL", kernelName},
                                       {"TYPE", type == ir::Type::F32   ? "DT_FLOAT"
                                                : type == ir::Type::F16 ? "DT_FLOAT16"
                                                                        : "DT_BFLOAT16"},
                                       {"A_TRANSPOSED", aTransposed},
                                       {"B_TRANSPOSED", bTransposed},
                                       {"BATCHES", fmt::format("{}", fmt::join(extents, ", "))},
                                       {"M", tiling.extent(stage.m)},
                                       {"N", tiling.extent(stage.n)},
                                       {"K", tiling.extent(stage.k)},
                                       {"A", nameOf(stage.a) + "_address"},
                                       {"B", nameOf(stage.b) + "_address"},
                                       {"C", nameOf(stage.c) + "_address"},
                                       {"C_OFFSET", tiling.index(stage.c, {})}}),
          {.name = kernelName, .isCube = true}};
}

}  // namespace rewarp::ascendc::vector
