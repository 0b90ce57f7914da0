// What the host's tiling calls give a kernel. Members that start with `model` are not the vendor's.
#pragma once

#include "../model/calls.h"

namespace AscendC::tiling {

struct TCubeTiling {
  int32_t usedCoreNum = 0;
  int32_t M = 0;
  int32_t N = 0;
  int32_t Ka = 0;
  int32_t Kb = 0;
  int32_t singleCoreM = 0;
  int32_t singleCoreN = 0;
  int32_t singleCoreK = 0;
  int32_t isBias = 0;
  ascend_model::Type modelTypes[4] = {};  ///< Of A, B, C and the bias.
  bool modelIsTransposed[2] = {};
};

struct SoftMaxTiling {
  ascend_model::Rows modelRows;
};

struct RmsNormTiling {
  ascend_model::Rows modelRows;
};

struct LayerNormTiling {
  ascend_model::Rows modelRows;
};

}  // namespace AscendC::tiling

using AscendC::tiling::LayerNormTiling;
using AscendC::tiling::RmsNormTiling;
using AscendC::tiling::SoftMaxTiling;
using AscendC::tiling::TCubeTiling;
