// Copies between global memory and the Unified Buffer.
#pragma once

#include "tensors.h"

#pragma clang force_cuda_host_device begin

namespace AscendC {

/// All but the count are in blocks of 32 bytes.
struct DataCopyParams {
  uint16_t blockCount = 1;
  uint16_t blockLen = 0;
  uint16_t srcStride = 0;
  uint16_t dstStride = 0;
};

struct DataCopyExtParams {
  DataCopyExtParams() = default;
  DataCopyExtParams(uint16_t count, uint32_t length, uint32_t sourceGap, uint32_t destinationGap, uint32_t reserved)
      : blockCount(count), blockLen(length), srcStride(sourceGap), dstStride(destinationGap), rsv(reserved) {}

  uint16_t blockCount = 1;
  uint32_t blockLen = 0;
  uint32_t srcStride = 0;
  uint32_t dstStride = 0;
  uint32_t rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams {
  DataCopyPadExtParams() = default;
  DataCopyPadExtParams(bool hasValue, uint8_t left, uint8_t right, T value)
      : isPad(hasValue), leftPadding(left), rightPadding(right), paddingValue(value) {}
  /// A literal 0 also serves for bfloat16_t.
  template <typename U = T, typename = char[__is_same(U, bfloat16_t) ? 1 : -1]>
  DataCopyPadExtParams(bool hasValue, uint8_t left, uint8_t right, decltype(nullptr) /*zero*/)
      : isPad(hasValue), leftPadding(left), rightPadding(right) {}

  bool isPad = false;
  uint8_t leftPadding = 0;
  uint8_t rightPadding = 0;
  T paddingValue{};
};

#define ASCEND_DATA_COPY(To, From)                                                                                  \
  template <typename T>                                                                                             \
  void DataCopy(const To<T>& dst, const From<T>& src, int64_t count, ASCEND_WHERE) {                                \
    const ascend_model::Site site{"DataCopy", where};                                                               \
    ascend_model::copy(site, dst.view, src.view, ascend_model::wholeBlocks(site, dst.view.type, count));            \
  }                                                                                                                 \
  template <typename T>                                                                                             \
  void DataCopy(const To<T>& dst, const From<T>& src, const DataCopyParams& shape, ASCEND_WHERE) {                  \
    ascend_model::copy({"DataCopy", where}, dst.view, src.view,                                                     \
                       ascend_model::Copy{shape.blockCount, shape.blockLen, shape.srcStride, shape.dstStride, 32}); \
  }
ASCEND_DATA_COPY(LocalTensor, GlobalTensor)
ASCEND_DATA_COPY(GlobalTensor, LocalTensor)
ASCEND_DATA_COPY(LocalTensor, LocalTensor)
#undef ASCEND_DATA_COPY

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& shape,
                 const DataCopyPadExtParams<T>& pad, ASCEND_WHERE) {
  ascend_model::copy(
      {"DataCopyPad", where}, dst.view, src.view,
      {shape.blockCount, shape.blockLen, shape.srcStride, shape.dstStride, 1, mode == PaddingMode::Compact},
      {pad.isPad, pad.leftPadding, pad.rightPadding, ascend_model::bitsOf(pad.paddingValue)});
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& shape, ASCEND_WHERE) {
  ascend_model::copy(
      {"DataCopyPad", where}, dst.view, src.view,
      {shape.blockCount, shape.blockLen, shape.srcStride, shape.dstStride, 1, mode == PaddingMode::Compact});
}

template <typename T>
void SetAtomicAdd(ASCEND_WHERE) {
  ascend_model::setAtomicAdd({"SetAtomicAdd", where}, true, ascend_model::typeOf<T>());
}

inline void DisableDmaAtomic(ASCEND_WHERE) { ascend_model::setAtomicAdd({"DisableDmaAtomic", where}, false, {}); }

}  // namespace AscendC

#pragma clang force_cuda_host_device end
