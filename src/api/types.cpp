#include "api/types.h"

#include <algorithm>

namespace rewarp {
namespace {

struct Row {
  std::string_view name;
  ir::Type value;
  std::optional<DataType> data;
};

/// In the order of Type.
constexpr Row kRows[] = {
    {"bool", ir::Type::I1, DataType::Bool},       {"i8", ir::Type::I8, DataType::Int8},
    {"i16", ir::Type::I16, DataType::Int16},      {"i32", ir::Type::I32, DataType::Int32},
    {"i64", ir::Type::I64, DataType::Int64},      {"u8", ir::Type::I8, DataType::UInt8},
    {"u16", ir::Type::I16, DataType::UInt16},     {"u32", ir::Type::I32, DataType::UInt32},
    {"u64", ir::Type::I64, DataType::UInt64},     {"f16", ir::Type::F16, DataType::Float16},
    {"bf16", ir::Type::BF16, DataType::BFloat16}, {"f32", ir::Type::F32, DataType::Float32},
    {"f64", ir::Type::F64, DataType::Float64},    {"ptr", ir::Type::Ptr, std::nullopt},
};

const Row& rowOf(Type type) { return kRows[static_cast<size_t>(type)]; }

}  // namespace

std::string_view nameOf(Type type) { return rowOf(type).name; }

uint32_t sizeOf(Type type) { return ir::sizeOf(rowOf(type).value); }

ir::Type api::toIr(Type type) { return rowOf(type).value; }

Type api::toType(ir::Type type) { return static_cast<Type>(std::ranges::find(kRows, type, &Row::value) - kRows); }

Type api::toType(DataType type) {
  const Row* row = std::ranges::find(kRows, std::optional(type), &Row::data);
  return row == std::end(kRows) ? Type::U8 : static_cast<Type>(row - kRows);
}

std::optional<DataType> api::toDataType(Type type) { return rowOf(type).data; }

}  // namespace rewarp
