// A Matmul over many cores, for the cases of traps.asc and results.asc.
#pragma once

#include "cases.h"
#include "tiling/tiling_api.h"
#define ASCENDC_CUBE_ONLY
#include "lib/matmul_intf.h"

using Floats = MatmulType<TPosition::GM, CubeFormat::ND, float, true>;
using Product = Matmul<Floats, Floats, Floats>;

inline TCubeTiling tilingOf(int m, int n, int k, int cores, bool isTransposed = false,
                            matmul_tiling::DataType type = matmul_tiling::DataType::DT_FLOAT) {
  namespace mt = matmul_tiling;
  mt::MultiCoreMatmulTiling tiler(*platform_ascendc::PlatformAscendCManager::GetInstance());
  tiler.SetDim(cores);
  tiler.SetAType(mt::TPosition::GM, mt::CubeFormat::ND, type);
  tiler.SetBType(mt::TPosition::GM, mt::CubeFormat::ND, type, isTransposed);
  tiler.SetCType(mt::TPosition::GM, mt::CubeFormat::ND, mt::DataType::DT_FLOAT);
  tiler.SetOrgShape(m, n, k);
  tiler.SetShape(m, n, k);
  tiler.EnableBias(false);
  tiler.SetBufferSpace(-1, -1, -1);
  TCubeTiling tiling;
  if (tiler.GetTiling(tiling) == -1) exit(3);
  return tiling;
}

enum class Slip { None, NoTail, NoEnd, NoRegistration, LateShape };

/// Both operands start at the input's first element.
__global__ __cube__ void multiply(__gm__ float* in, __gm__ float* out, TCubeTiling tiling, bool isTransposed,
                                  Slip slip) {
  TPipe pipe;
  GlobalTensor<float> x, y;
  x.SetGlobalBuffer(in);
  y.SetGlobalBuffer(out);
  Product product;
  if (slip != Slip::NoRegistration) REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), product, &tiling);
  const int rowParts = (tiling.M + tiling.singleCoreM - 1) / tiling.singleCoreM;
  const int row = GetBlockIdx() % rowParts * tiling.singleCoreM;
  const int column = GetBlockIdx() / rowParts * tiling.singleCoreN;
  product.SetOrgShape(tiling.M, tiling.N, tiling.Ka);
  product.SetTensorA(x[row * tiling.Ka]);
  product.SetTensorB(x[isTransposed ? column * tiling.Kb : column], isTransposed);
  if (slip == Slip::LateShape) product.SetOrgShape(tiling.M, tiling.N, tiling.Ka);
  if (slip != Slip::NoTail) {
    product.SetTail(tiling.M - row < tiling.singleCoreM ? tiling.M - row : -1,
                    tiling.N - column < tiling.singleCoreN ? tiling.N - column : -1);
  }
  product.IterateAll(y[row * tiling.N + column]);
  if (slip != Slip::NoEnd) product.End();
}
