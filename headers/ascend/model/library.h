// The high-level calls. Most have a form that is given scratch space, and one that takes what TPipe has left.
#pragma once

#include "../kernel_tiling/kernel_tiling.h"
#include "tensors.h"

#pragma clang force_cuda_host_device begin

namespace AscendC {

#define ASCEND_FUNCTION(name)                                                                                     \
  template <typename T>                                                                                           \
  void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, ASCEND_WHERE) {                  \
    ascend_model::apply({#name, where}, ascend_model::Function::name, dst.view, {&src.view}, {}, nullptr, count); \
  }
#define ASCEND_FUNCTION_WITH_SCRATCH(name)                                                                            \
  ASCEND_FUNCTION(name)                                                                                               \
  template <typename T>                                                                                               \
  void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch, int64_t count, \
            ASCEND_WHERE) {                                                                                           \
    ascend_model::apply({#name, where}, ascend_model::Function::name, dst.view, {&src.view}, {}, &scratch.view,       \
                        count);                                                                                       \
  }
#define ASCEND_POWER(Base, first, Exponent, second)                                                                \
  template <typename T>                                                                                            \
  void Power(const LocalTensor<T>& dst, const Base& base, const Exponent& exponent, int64_t count, ASCEND_WHERE) { \
    ascend_model::apply({"Power", where}, ascend_model::Function::Power, dst.view, first(base), second(exponent),  \
                        nullptr, count);                                                                           \
  }                                                                                                                \
  template <typename T>                                                                                            \
  void Power(const LocalTensor<T>& dst, const Base& base, const Exponent& exponent,                                \
             const LocalTensor<uint8_t>& scratch, int64_t count, ASCEND_WHERE) {                                   \
    ascend_model::apply({"Power", where}, ascend_model::Function::Power, dst.view, first(base), second(exponent),  \
                        &scratch.view, count);                                                                     \
  }
#define ASCEND_TENSOR(tensor) (ascend_model::Argument{&(tensor).view})
#define ASCEND_SCALAR(scalar) (ascend_model::Argument{nullptr, ascend_model::bitsOf(scalar)})

ASCEND_FUNCTION_WITH_SCRATCH(Tanh)
ASCEND_FUNCTION_WITH_SCRATCH(Sigmoid)
ASCEND_FUNCTION_WITH_SCRATCH(Erf)
ASCEND_FUNCTION_WITH_SCRATCH(Sin)
ASCEND_FUNCTION_WITH_SCRATCH(Cos)
ASCEND_FUNCTION_WITH_SCRATCH(Gelu)
ASCEND_FUNCTION(Log)
ASCEND_FUNCTION(Silu)
ASCEND_POWER(LocalTensor<T>, ASCEND_TENSOR, LocalTensor<T>, ASCEND_TENSOR)
ASCEND_POWER(LocalTensor<T>, ASCEND_TENSOR, T, ASCEND_SCALAR)
ASCEND_POWER(T, ASCEND_SCALAR, LocalTensor<T>, ASCEND_TENSOR)

#undef ASCEND_SCALAR
#undef ASCEND_TENSOR
#undef ASCEND_POWER
#undef ASCEND_FUNCTION_WITH_SCRATCH
#undef ASCEND_FUNCTION

template <typename T, int32_t rank, int32_t axis>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, const uint32_t* srcShape,
               ASCEND_WHERE) {
  ascend_model::broadcast({"Broadcast", where}, dst.view, src.view, rank, axis, dstShape, srcShape, nullptr);
}

template <typename T, int32_t rank, int32_t axis>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, const uint32_t* srcShape,
               LocalTensor<uint8_t>& scratch, ASCEND_WHERE) {
  ascend_model::broadcast({"Broadcast", where}, dst.view, src.view, rank, axis, dstShape, srcShape, &scratch.view);
}

struct CumSumConfig {
  bool isLastAxis = true;
  bool isReuseSource = false;
  bool outputLastRow = false;
};

struct CumSumInfo {
  uint32_t outter = 0;
  uint32_t inner = 0;
};

inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};

template <typename T, const CumSumConfig& config = defaultCumSumConfig>
void CumSum(LocalTensor<T>& dst, LocalTensor<T>& lastRow, const LocalTensor<T>& src, const CumSumInfo& shape,
            ASCEND_WHERE) {
  ascend_model::cumulativeSum({"CumSum", where}, dst.view, config.outputLastRow ? &lastRow.view : nullptr, src.view,
                              nullptr, {shape.outter, shape.inner, shape.inner}, config.isLastAxis);
}

template <typename T, const CumSumConfig& config = defaultCumSumConfig>
void CumSum(LocalTensor<T>& dst, LocalTensor<T>& lastRow, const LocalTensor<T>& src, LocalTensor<uint8_t>& scratch,
            const CumSumInfo& shape, ASCEND_WHERE) {
  ascend_model::cumulativeSum({"CumSum", where}, dst.view, config.outputLastRow ? &lastRow.view : nullptr, src.view,
                              &scratch.view, {shape.outter, shape.inner, shape.inner}, config.isLastAxis);
}

struct SoftMaxShapeInfo {
  uint32_t srcM = 0;
  uint32_t srcK = 0;
  uint32_t oriSrcM = 0;
  uint32_t oriSrcK = 0;
};

}  // namespace AscendC

namespace ascend_model {

inline Rows rowsOf(const SoftMaxTiling& tiling, const AscendC::SoftMaxShapeInfo& shape) {
  return shape.srcM == 0 ? tiling.modelRows : Rows{shape.oriSrcM, shape.srcK, shape.oriSrcK};
}

}  // namespace ascend_model

namespace AscendC {

template <typename T>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SoftMaxTiling& tiling,
             const SoftMaxShapeInfo& shape = {}, ASCEND_WHERE) {
  ascend_model::softmax({"SoftMax", where}, dst.view, nullptr, nullptr, src.view, nullptr,
                        ascend_model::rowsOf(tiling, shape));
}

template <typename T>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch,
             const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {}, ASCEND_WHERE) {
  ascend_model::softmax({"SoftMax", where}, dst.view, nullptr, nullptr, src.view, &scratch.view,
                        ascend_model::rowsOf(tiling, shape));
}

template <typename T>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& sums, const LocalTensor<T>& maxima,
             const LocalTensor<T>& src, const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {}, ASCEND_WHERE) {
  ascend_model::softmax({"SoftMax", where}, dst.view, &sums.view, &maxima.view, src.view, nullptr,
                        ascend_model::rowsOf(tiling, shape));
}

template <typename T>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& sums, const LocalTensor<T>& maxima,
             const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch, const SoftMaxTiling& tiling,
             const SoftMaxShapeInfo& shape = {}, ASCEND_WHERE) {
  ascend_model::softmax({"SoftMax", where}, dst.view, &sums.view, &maxima.view, src.view, &scratch.view,
                        ascend_model::rowsOf(tiling, shape));
}

template <typename T>
void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma, T epsilon,
             const RmsNormTiling& tiling, ASCEND_WHERE) {
  ascend_model::normalize({"RmsNorm", where}, dst.view, src.view,
                          {&gamma.view, nullptr, nullptr, nullptr, ascend_model::bitsOf(epsilon)}, nullptr,
                          tiling.modelRows);
}

template <typename T>
void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma,
             const LocalTensor<uint8_t>& scratch, T epsilon, const RmsNormTiling& tiling, ASCEND_WHERE) {
  ascend_model::normalize({"RmsNorm", where}, dst.view, src.view,
                          {&gamma.view, nullptr, nullptr, nullptr, ascend_model::bitsOf(epsilon)}, &scratch.view,
                          tiling.modelRows);
}

template <typename T>
void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<T>& means, const LocalTensor<T>& variances,
               const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta, T epsilon,
               LayerNormTiling& tiling, ASCEND_WHERE) {
  ascend_model::normalize({"LayerNorm", where}, dst.view, src.view,
                          {&gamma.view, &beta.view, &means.view, &variances.view, ascend_model::bitsOf(epsilon)},
                          nullptr, tiling.modelRows);
}

template <typename T>
void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<T>& means, const LocalTensor<T>& variances,
               const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,
               const LocalTensor<uint8_t>& scratch, T epsilon, LayerNormTiling& tiling, ASCEND_WHERE) {
  ascend_model::normalize({"LayerNorm", where}, dst.view, src.view,
                          {&gamma.view, &beta.view, &means.view, &variances.view, ascend_model::bitsOf(epsilon)},
                          &scratch.view, tiling.modelRows);
}

}  // namespace AscendC

#pragma clang force_cuda_host_device end
