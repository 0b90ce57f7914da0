// The vector unit's operations. Counts are wider than the vendor's, so that one that would wrap is a trap.
#pragma once

#include "tensors.h"

#pragma clang force_cuda_host_device begin

namespace AscendC {

struct UnaryRepeatParams {
  uint16_t dstBlkStride = 1;
  uint16_t srcBlkStride = 1;
  uint8_t dstRepStride = 8;
  uint8_t srcRepStride = 8;
};

struct BinaryRepeatParams {
  uint8_t dstBlkStride = 1;
  uint8_t src0BlkStride = 1;
  uint8_t src1BlkStride = 1;
  uint8_t dstRepStride = 8;
  uint8_t src0RepStride = 8;
  uint8_t src1RepStride = 8;
};

struct BrcbRepeatParams {
  uint16_t dstBlkStride = 1;
  uint16_t dstRepStride = 8;
};

struct TransDataTo5HDParams {
  bool dstHighHalf = false;
  bool srcHighHalf = false;
  uint8_t repeatTimes = 1;
  uint16_t dstRepStride = 0;
  uint16_t srcRepStride = 0;
};

inline constexpr int NCHW_CONV_ADDR_LIST_SIZE = 16;

}  // namespace AscendC

namespace ascend_model {

inline Extent repeated(const Mask& mask, int64_t repeats, const AscendC::UnaryRepeatParams& by) {
  return {repeats, true, mask, {{by.dstBlkStride, by.dstRepStride}, {by.srcBlkStride, by.srcRepStride}}};
}

inline Extent repeated(const Mask& mask, int64_t repeats, const AscendC::BinaryRepeatParams& by) {
  return {
      repeats,
      true,
      mask,
      {{by.dstBlkStride, by.dstRepStride}, {by.src0BlkStride, by.src0RepStride}, {by.src1BlkStride, by.src1RepStride}}};
}

}  // namespace ascend_model

namespace AscendC {

#define ASCEND_LIST(...) __VA_ARGS__
#define ASCEND_ELEMENTWISE(name, Params, sources, operands)                                                     \
  template <typename T>                                                                                         \
  void name(const LocalTensor<T>& dst, ASCEND_LIST sources, int64_t count, ASCEND_WHERE) {                      \
    ascend_model::elementwise({#name, where}, ascend_model::Op::name, dst.view, ASCEND_LIST operands, {count}); \
  }                                                                                                             \
  template <typename T>                                                                                         \
  void name(const LocalTensor<T>& dst, ASCEND_LIST sources, ascend_model::Mask mask, int64_t repeats,           \
            const Params& strides, ASCEND_WHERE) {                                                              \
    ascend_model::elementwise({#name, where}, ascend_model::Op::name, dst.view, ASCEND_LIST operands,           \
                              ascend_model::repeated(mask, repeats, strides));                                  \
  }
#define ASCEND_BINARY(name)                                                                              \
  ASCEND_ELEMENTWISE(name, BinaryRepeatParams, (const LocalTensor<T>& src0, const LocalTensor<T>& src1), \
                     (&src0.view, &src1.view, 0))
#define ASCEND_WITH_SCALAR(name)                                                            \
  ASCEND_ELEMENTWISE(name, UnaryRepeatParams, (const LocalTensor<T>& src, const T& scalar), \
                     (&src.view, nullptr, ascend_model::bitsOf(scalar)))
#define ASCEND_UNARY(name) \
  ASCEND_ELEMENTWISE(name, UnaryRepeatParams, (const LocalTensor<T>& src), (&src.view, nullptr, 0))

ASCEND_BINARY(Add)
ASCEND_BINARY(Sub)
ASCEND_BINARY(Mul)
ASCEND_BINARY(Div)
ASCEND_BINARY(Max)
ASCEND_BINARY(Min)
ASCEND_BINARY(And)
ASCEND_BINARY(Or)
ASCEND_BINARY(FusedMulAdd)
ASCEND_WITH_SCALAR(Adds)
ASCEND_WITH_SCALAR(Muls)
ASCEND_WITH_SCALAR(Maxs)
ASCEND_WITH_SCALAR(Mins)
ASCEND_WITH_SCALAR(LeakyRelu)
ASCEND_WITH_SCALAR(ShiftLeft)
ASCEND_WITH_SCALAR(ShiftRight)
ASCEND_UNARY(Exp)
ASCEND_UNARY(Ln)
ASCEND_UNARY(Sqrt)
ASCEND_UNARY(Rsqrt)
ASCEND_UNARY(Reciprocal)
ASCEND_UNARY(Abs)
ASCEND_UNARY(Relu)
ASCEND_UNARY(Neg)
ASCEND_UNARY(Not)

#undef ASCEND_UNARY
#undef ASCEND_WITH_SCALAR
#undef ASCEND_BINARY
#undef ASCEND_ELEMENTWISE
#undef ASCEND_LIST

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, int64_t count, ASCEND_WHERE) {
  ascend_model::elementwise({"Duplicate", where}, ascend_model::Op::Duplicate, dst.view, nullptr, nullptr,
                            ascend_model::bitsOf(scalar), {count});
}

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, ascend_model::Mask mask, int64_t repeats,
               int64_t blockStride, int64_t repeatStride, ASCEND_WHERE) {
  ascend_model::elementwise({"Duplicate", where}, ascend_model::Op::Duplicate, dst.view, nullptr, nullptr,
                            ascend_model::bitsOf(scalar), {repeats, true, mask, {{blockStride, repeatStride}}});
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& first, int64_t count, ASCEND_WHERE) {
  ascend_model::createIndices({"CreateVecIndex", where}, dst.view, ascend_model::bitsOf(first), count);
}

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, int64_t count, ASCEND_WHERE) {
  ascend_model::cast({"Cast", where}, dst.view, src.view, mode, {count});
}

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, ascend_model::Mask mask,
          int64_t repeats, const UnaryRepeatParams& strides, ASCEND_WHERE) {
  ascend_model::cast({"Cast", where}, dst.view, src.view, mode, ascend_model::repeated(mask, repeats, strides));
}

template <typename T, typename U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             int64_t count, ASCEND_WHERE) {
  ascend_model::compare({"Compare", where}, dst.view, src0.view, &src1.view, 0, mode, count);
}

template <typename T, typename U>
void Compares(const LocalTensor<U>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode, int64_t count,
              ASCEND_WHERE) {
  ascend_model::compare({"Compares", where}, dst.view, src.view, nullptr, ascend_model::bitsOf(scalar), mode, count);
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& mask, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, int64_t count, ASCEND_WHERE) {
  ascend_model::select({"Select", where}, dst.view, mask.view, src0.view, &src1.view, 0, mode, count);
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& mask, const LocalTensor<T>& src, T scalar, SELMODE mode,
            int64_t count, ASCEND_WHERE) {
  ascend_model::select({"Select", where}, dst.view, mask.view, src.view, nullptr, ascend_model::bitsOf(scalar), mode,
                       count);
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            int64_t count, ASCEND_WHERE) {
  ascend_model::gather({"Gather", where}, dst.view, src.view, offsets.view, base, count);
}

template <typename T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
             int64_t count, ASCEND_WHERE) {
  ascend_model::scatter({"Scatter", where}, dst.view, src.view, offsets.view, base, count);
}

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, const BrcbRepeatParams& strides,
          ASCEND_WHERE) {
  ascend_model::broadcastToBlocks({"Brcb", where}, dst.view, src.view, repeats,
                                  {strides.dstBlkStride, strides.dstRepStride});
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, ASCEND_WHERE) {
  ascend_model::transpose({"Transpose", where}, dst.view, src.view);
}

template <typename T>
void TransDataTo5HD(uint64_t dstList[16], uint64_t srcList[16], const TransDataTo5HDParams& shape, ASCEND_WHERE) {
  ascend_model::transposeBlocks(
      {"TransDataTo5HD", where}, ascend_model::typeOf<T>(), dstList, srcList,
      {shape.dstHighHalf, shape.srcHighHalf, shape.repeatTimes, shape.dstRepStride, shape.srcRepStride});
}

template <typename T>
void TransDataTo5HD(const LocalTensor<T> (&dstList)[16], const LocalTensor<T> (&srcList)[16],
                    const TransDataTo5HDParams& shape, ASCEND_WHERE) {
  uint64_t to[16];
  uint64_t from[16];
  for (int i = 0; i < 16; ++i) {
    to[i] = dstList[i].GetPhyAddr();
    from[i] = srcList[i].GetPhyAddr();
  }
  TransDataTo5HD<T>(to, from, shape, where);
}

template <typename T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, int64_t count,
               ASCEND_WHERE) {
  ascend_model::reduce({"ReduceSum", where}, ReduceType::SUM, dst.view, src.view, scratch.view, count, false);
}

template <typename T>
void ReduceMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, int64_t count,
               bool wantsIndex = false, ASCEND_WHERE) {
  ascend_model::reduce({"ReduceMax", where}, ReduceType::MAX, dst.view, src.view, scratch.view, count, wantsIndex);
}

template <typename T>
void ReduceMin(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, int64_t count,
               bool wantsIndex = false, ASCEND_WHERE) {
  ascend_model::reduce({"ReduceMin", where}, ReduceType::MIN, dst.view, src.view, scratch.view, count, wantsIndex);
}

template <ReduceType kind, typename T>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascend_model::Mask mask, int64_t repeats,
                  int64_t dstRepStride, int64_t srcBlkStride, int64_t srcRepStride,
                  ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, ASCEND_WHERE) {
  ascend_model::reduceRepeats({"ReduceRepeat", where}, kind, dst.view, src.view,
                              {repeats, true, mask, {{1, dstRepStride}, {srcBlkStride, srcRepStride}}}, order);
}

template <ReduceType kind, typename T>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascend_model::Mask mask, int64_t repeats,
                     int64_t dstRepStride, int64_t srcBlkStride, int64_t srcRepStride, ASCEND_WHERE) {
  ascend_model::reduceBlocks({"ReduceDataBlock", where}, kind, dst.view, src.view,
                             {repeats, true, mask, {{1, dstRepStride}, {srcBlkStride, srcRepStride}}});
}

}  // namespace AscendC

#pragma clang force_cuda_host_device end
