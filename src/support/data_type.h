#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace rewarp {

/// The type of a tensor's elements or of a scalar in the user's source. Unlike an IR type, it knows its sign.
enum class DataType : uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Float8E4M3,  ///< CUDA's __nv_fp8_e4m3, which has no infinities.
  Float8E5M2,
};

/// NumPy's and DLPack's name, such as "float32".
std::string_view nameOf(DataType type);

/// Accepts those names, and common others such as "half", "bf16" and "float".
std::optional<DataType> parseDataType(std::string_view name);

uint32_t sizeOf(DataType type);

inline bool isFloat(DataType type) { return type >= DataType::Float16; }
inline bool isSignedInteger(DataType type) { return type >= DataType::Int8 && type <= DataType::Int64; }

}  // namespace rewarp
