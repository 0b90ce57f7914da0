// The host's tiling calls. The values are the model's own, so a kernel must work with any that these could give.
#pragma once

#include <initializer_list>

#include "../model/product.h"
#include "platform/platform_ascendc.h"

namespace matmul_tiling {

enum class TPosition : uint8_t { GM };
enum class CubeFormat : uint8_t { ND };
enum class DataType : uint8_t {
  DT_FLOAT = static_cast<uint8_t>(ascend_model::Type::Float),
  DT_FLOAT16 = static_cast<uint8_t>(ascend_model::Type::Half),
  DT_BF16 = static_cast<uint8_t>(ascend_model::Type::BFloat),
  DT_BFLOAT16 = DT_BF16,
  DT_INT8 = static_cast<uint8_t>(ascend_model::Type::I8),
  DT_INT32 = static_cast<uint8_t>(ascend_model::Type::I32),
};

class MultiCoreMatmulTiling {
 public:
  explicit MultiCoreMatmulTiling(const platform_ascendc::PlatformAscendC& /*platform*/) {}

  int32_t SetDim(int32_t cores) { return cores_ = cores, 0; }
  int32_t SetAType(TPosition, CubeFormat, DataType type, bool isTransposed = false) {
    return tiling_.modelIsTransposed[0] = isTransposed, setType(0, type);
  }
  int32_t SetBType(TPosition, CubeFormat, DataType type, bool isTransposed = false) {
    return tiling_.modelIsTransposed[1] = isTransposed, setType(1, type);
  }
  int32_t SetCType(TPosition, CubeFormat, DataType type) { return setType(2, type); }
  int32_t SetBiasType(TPosition, CubeFormat, DataType type) { return setType(3, type); }
  int32_t EnableBias(bool hasBias = false) { return tiling_.isBias = hasBias, 0; }

  int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
    return tiling_.M = m, tiling_.N = n, tiling_.Ka = ka, tiling_.Kb = kb, 0;
  }
  int32_t SetShape(int32_t m, int32_t n, int32_t k) { return m_ = m, n_ = n, tiling_.singleCoreK = k, 0; }
  int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t /*k*/ = -1) {
    return tiling_.singleCoreM = m, tiling_.singleCoreN = n, 0;
  }
  /// The model has no L1 or L0 buffers.
  int32_t SetBufferSpace(int32_t /*l1*/ = -1, int32_t /*l0c*/ = -1, int32_t /*ub*/ = -1, int32_t /*bias*/ = -1) {
    return 0;
  }

  int64_t GetTiling(TCubeTiling& tiling) const {
    tiling = tiling_;
    return ascend_model::tileProduct(tiling, m_, n_, cores_) ? 0 : -1;
  }

 private:
  int32_t setType(int index, DataType type) {
    tiling_.modelTypes[index] = static_cast<ascend_model::Type>(type);
    return 0;
  }

  TCubeTiling tiling_;
  int32_t m_ = 0;
  int32_t n_ = 0;
  int32_t cores_ = 1;
};

}  // namespace matmul_tiling

namespace AscendC {

class TensorShape {
 public:
  TensorShape(std::initializer_list<int64_t> extents) { take(extents); }
  template <typename Vector, typename = typename Vector::value_type>
  TensorShape(const Vector& extents) {
    take(extents);
  }

  ascend_model::Rows modelRows{1, 1, 1};
  /// The same of a shape that ends with a row's pitch and then its width, as LayerNorm's does.
  ascend_model::Rows modelPaddedRows;

 private:
  template <typename Extents>
  void take(const Extents& extents) {
    for (const int64_t extent : extents) {
      modelPaddedRows = {modelRows.count, modelRows.pitch, extent};
      modelRows = {modelRows.count * modelRows.pitch, extent, extent};
    }
  }
};

inline uint32_t GetSoftMaxMinTmpSize(const TensorShape& shape, uint32_t /*typeSize*/, bool /*isReuseSource*/) {
  return ascend_model::scratchOfRows(shape.modelRows.pitch);
}

inline uint32_t GetSoftMaxMaxTmpSize(const TensorShape& shape, uint32_t typeSize, bool isReuseSource) {
  return GetSoftMaxMinTmpSize(shape, typeSize, isReuseSource) * static_cast<uint32_t>(shape.modelRows.count);
}

inline void SoftMaxTilingFunc(const TensorShape& shape, uint32_t /*typeSize*/, uint32_t /*scratchBytes*/,
                              SoftMaxTiling& tiling) {
  tiling.modelRows = shape.modelRows;
}

inline bool GetRmsNormMaxMinTmpSize(const TensorShape& shape, uint32_t /*typeSize*/, uint32_t& most, uint32_t& least) {
  least = ascend_model::scratchOfRows(shape.modelRows.pitch);
  most = least * static_cast<uint32_t>(shape.modelRows.count);
  return true;
}

inline bool GetRmsNormTilingInfo(const TensorShape& shape, const TensorShape& unpadded, uint32_t scratchBytes,
                                 uint32_t /*typeSize*/, RmsNormTiling& tiling) {
  tiling.modelRows = {shape.modelRows.count, shape.modelRows.pitch, unpadded.modelRows.width};
  return scratchBytes >= ascend_model::scratchOfRows(shape.modelRows.pitch);
}

inline void GetLayerNormMaxMinTmpSize(const TensorShape& shape, uint32_t /*typeSize*/, bool /*isReuseSource*/,
                                      uint32_t& most, uint32_t& least) {
  least = ascend_model::scratchOfRows(shape.modelPaddedRows.pitch);
  most = least * static_cast<uint32_t>(shape.modelPaddedRows.count);
}

inline void GetLayerNormNDTilingInfo(const TensorShape& shape, uint32_t /*scratchBytes*/, uint32_t /*typeSize*/,
                                     bool /*isReuseSource*/, LayerNormTiling& tiling) {
  tiling.modelRows = shape.modelPaddedRows;
}

}  // namespace AscendC
