#pragma once

#include <optional>

#include "ir/type.h"
#include "rewarp/types.h"
#include "support/data_type.h"
#include "support/dim3.h"

namespace rewarp::api {

ir::Type toIr(Type type);
/// An integer counts as signed.
Type toType(ir::Type type);
/// An 8-bit float counts as U8.
Type toType(DataType type);
/// None for a pointer.
std::optional<DataType> toDataType(Type type);

inline bool isSigned(Type type) { return type >= Type::I8 && type <= Type::I64; }
inline bool isInteger(Type type) { return type >= Type::I8 && type <= Type::U64; }
inline bool isFloat(Type type) { return type >= Type::F16 && type <= Type::F64; }

inline Extent toExtent(Dim3 extent) { return {extent.x, extent.y, extent.z}; }
inline Dim3 toDim3(Extent extent) { return {extent.x, extent.y, extent.z}; }

}  // namespace rewarp::api
