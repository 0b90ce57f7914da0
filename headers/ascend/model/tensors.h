// Views of global memory and of the Unified Buffer.
#pragma once

#include "calls.h"
#include "language.h"

#pragma clang force_cuda_host_device begin

/// The last parameter of each call, so that a trap can name the line.
#define ASCEND_WHERE ::ascend_model::Where where = ::ascend_model::Where::here()

namespace ascend_model {

template <typename T>
constexpr Type typeOf() {
  if constexpr (__is_same(T, half)) {
    return Type::Half;
  } else if constexpr (__is_same(T, bfloat16_t)) {
    return Type::BFloat;
  } else if constexpr (__is_floating_point(T)) {
    return sizeof(T) == 4 ? Type::Float : Type::Double;
  } else {
    static_assert(__is_integral(T) && !__is_same(T, bool), "the model has no tensors of this type");
    return static_cast<Type>(2 * __builtin_ctz(sizeof(T)) + (__is_signed(T) ? 0 : 1));
  }
}

template <typename T>
uint64_t bitsOf(const T& value) {
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  return bits;
}

template <typename T>
T valueOf(uint64_t bits) {
  T value;
  __builtin_memcpy(&value, &bits, sizeof(T));
  return value;
}

}  // namespace ascend_model

namespace AscendC {

template <typename T>
struct LocalTensor {
  ascend_model::Local view{ascend_model::typeOf<T>()};

  LocalTensor operator[](uint32_t index) const {
    LocalTensor part = *this;
    part.view.offset += int64_t{index} * int64_t{sizeof(T)};
    part.view.bytes -= int64_t{index} * int64_t{sizeof(T)};
    return part;
  }

  template <typename U>
  LocalTensor<U> ReinterpretCast() const {
    LocalTensor<U> other{view};
    other.view.type = ascend_model::typeOf<U>();
    return other;
  }

  T GetValue(uint32_t index, ASCEND_WHERE) const {
    return ascend_model::valueOf<T>(ascend_model::getValue({"GetValue", where}, (*this)[index].view));
  }
  void SetValue(uint32_t index, T value, ASCEND_WHERE) const {
    ascend_model::setValue({"SetValue", where}, (*this)[index].view, ascend_model::bitsOf(value));
  }

  uint32_t GetSize() const { return static_cast<uint32_t>(view.bytes / int64_t{sizeof(T)}); }
  uint64_t GetPhyAddr(uint32_t index = 0) const { return ascend_model::addressOf((*this)[index].view); }
};

template <typename T>
struct GlobalTensor {
  ascend_model::Global view{ascend_model::typeOf<T>()};

  void SetGlobalBuffer(T* pointer) { view = {view.type, reinterpret_cast<uintptr_t>(pointer)}; }
  void SetGlobalBuffer(T* pointer, uint64_t count) {
    view = {view.type, reinterpret_cast<uintptr_t>(pointer), static_cast<int64_t>(count * sizeof(T))};
  }

  GlobalTensor operator[](uint64_t index) const {
    GlobalTensor part = *this;
    part.view.address += index * sizeof(T);
    part.view.bytes -= static_cast<int64_t>(index * sizeof(T));
    return part;
  }

  T GetValue(uint64_t index, ASCEND_WHERE) const {
    return ascend_model::valueOf<T>(ascend_model::getValue({"GetValue", where}, (*this)[index].view));
  }
  void SetValue(uint64_t index, T value, ASCEND_WHERE) {
    ascend_model::setValue({"SetValue", where}, (*this)[index].view, ascend_model::bitsOf(value));
  }

  const T* GetPhyAddr() const { return reinterpret_cast<T*>(view.address); }
  T* GetPhyAddr(uint64_t index) const { return reinterpret_cast<T*>((*this)[index].view.address); }
};

/// The scalar unit's conversions.
inline float Cast(const bfloat16_t& value) { return __builtin_bit_cast(float, uint32_t{value.bits} << 16); }
inline bfloat16_t Cast(const float& value) {
  const auto wide = __builtin_bit_cast(uint32_t, value);
  return ascend_model::valueOf<bfloat16_t>(value != value ? 0x7fff : (wide + 0x7fff + (wide >> 16 & 1)) >> 16);
}

}  // namespace AscendC

#pragma clang force_cuda_host_device end
