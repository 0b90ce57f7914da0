#pragma once

#include <cstdint>
#include <limits>

#include "support/data_type.h"
#include "support/half.h"

namespace rewarp::port {

/// How one dtype's values lie in memory.
template <typename T>
struct NativeElement {
  using Stored = T;
  static constexpr Stored kHighest = std::numeric_limits<T>::max();

  static Stored encode(auto value) { return static_cast<Stored>(value); }
  static Stored decode(Stored stored) { return stored; }
};

struct BoolElement : NativeElement<uint8_t> {
  static constexpr Stored kHighest = 1;
};

template <auto Encode, auto Decode, uint16_t Highest>
struct NarrowElement {
  using Stored = decltype(Encode(0));
  static constexpr Stored kHighest = Highest;

  static Stored encode(auto value) { return Encode(static_cast<double>(value)); }
  static float decode(Stored stored) { return Decode(stored); }
};

/// NumPy lacks bfloat16 and the 8-bit floats, so it holds their bits as unsigned integers.
inline DataType numpyTypeOf(DataType type) {
  if (type == DataType::BFloat16) return DataType::UInt16;
  return isFloat(type) && sizeOf(type) == 1 ? DataType::UInt8 : type;
}

/// Calls `visit` with the element for `type`, so that a loop over a tensor chooses once.
auto visitElement(DataType type, const auto& visit) {
  switch (type) {
    case DataType::Bool: return visit(BoolElement{});
    case DataType::Int8: return visit(NativeElement<int8_t>{});
    case DataType::Int16: return visit(NativeElement<int16_t>{});
    case DataType::Int32: return visit(NativeElement<int32_t>{});
    case DataType::Int64: return visit(NativeElement<int64_t>{});
    case DataType::UInt8: return visit(NativeElement<uint8_t>{});
    case DataType::UInt16: return visit(NativeElement<uint16_t>{});
    case DataType::UInt32: return visit(NativeElement<uint32_t>{});
    case DataType::UInt64: return visit(NativeElement<uint64_t>{});
    case DataType::Float16: return visit(NarrowElement<encodeFloat16, decodeFloat16, 0x7bff>{});
    case DataType::BFloat16: return visit(NarrowElement<encodeBFloat16, decodeBFloat16, 0x7f7f>{});
    case DataType::Float8E4M3: return visit(NarrowElement<encodeFloat8E4M3, decodeFloat8E4M3, 0x7e>{});
    case DataType::Float8E5M2: return visit(NarrowElement<encodeFloat8E5M2, decodeFloat8E5M2, 0x7b>{});
    case DataType::Float32: return visit(NativeElement<float>{});
    case DataType::Float64: break;
  }
  return visit(NativeElement<double>{});
}

}  // namespace rewarp::port
