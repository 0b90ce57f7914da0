#pragma once

#include "backend/tilelang/script.h"

/// Each of these throws a Refusal for what its dialect lacks.
namespace rewarp::tilelang {

/// Maps and folds, a tile of one axis at a time, for the CPU or the 950.
Kernel vectorKernel(const ascendc::vector::VectorStage& stage, const Module& module, const std::string& name);

/// T.gemm on square tiles, for the CPU.
Kernel productKernel(const ascendc::vector::CubeStage& stage, const Module& module, const std::string& name);

/// Maps and folds of rows in T.tile's operations, for A2 and A3.
Kernel tileKernel(const ascendc::vector::VectorStage& stage, const Module& module, const std::string& name);

}  // namespace rewarp::tilelang
