#include "support/data_type.h"

#include <algorithm>
#include <array>

namespace rewarp {
namespace {

struct Description {
  uint32_t size;
  std::array<std::string_view, 4> names;
};

constexpr Description kDescriptions[] = {
    {1, {"bool"}},
    {1, {"int8", "i8", "char"}},
    {2, {"int16", "i16", "short"}},
    {4, {"int32", "i32", "int"}},
    {8, {"int64", "i64", "long"}},
    {1, {"uint8", "u8", "uchar", "byte"}},
    {2, {"uint16", "u16", "ushort"}},
    {4, {"uint32", "u32", "uint", "unsigned"}},
    {8, {"uint64", "u64", "ulong", "size_t"}},
    {2, {"float16", "f16", "fp16", "half"}},
    {2, {"bfloat16", "bf16"}},
    {4, {"float32", "f32", "fp32", "float"}},
    {8, {"float64", "f64", "fp64", "double"}},
    {1, {"float8_e4m3fn", "float8_e4m3", "fp8_e4m3", "e4m3"}},
    {1, {"float8_e5m2", "fp8_e5m2", "e5m2"}},
};

}  // namespace

std::string_view nameOf(DataType type) { return kDescriptions[static_cast<size_t>(type)].names[0]; }

uint32_t sizeOf(DataType type) { return kDescriptions[static_cast<size_t>(type)].size; }

std::optional<DataType> parseDataType(std::string_view name) {
  for (size_t i = 0; i < std::size(kDescriptions) && !name.empty(); ++i) {
    if (std::ranges::count(kDescriptions[i].names, name) != 0) return static_cast<DataType>(i);
  }
  return std::nullopt;
}

}  // namespace rewarp
