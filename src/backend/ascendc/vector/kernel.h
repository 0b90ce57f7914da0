#pragma once

#include <string>

#include "backend/ascendc/vector/stages.h"
#include "backend/ascendc/vector/tiling.h"

namespace rewarp::ascendc::vector {

struct Kernel {
  std::string definition;
  std::string launch;  ///< Statements for the host, where each tensor's address is NAME_address.
  Operator::Kernel facts;
};

struct KernelContext {
  const TilePlan& plan;
  Tiling& tiling;
  std::string operatorName;
  std::string kernelName;
};

Kernel vectorKernel(const VectorStage& stage, const KernelContext& context);
Kernel cubeKernel(const CubeStage& stage, const KernelContext& context);

}  // namespace rewarp::ascendc::vector
