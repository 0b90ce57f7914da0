#include "port/call/dtype.h"

#include <fmt/core.h>

#include "port/spec/element.h"

namespace rewarp::port {
namespace {

bool isSame(DataType type, DLDataType given) {
  const DLDataType own = toDLPack(type);
  return own.code == given.code && own.bits == given.bits && own.lanes == given.lanes;
}

DLDataTypeCode codeOf(DataType type) {
  switch (type) {
    case DataType::Bool: return kDLBool;
    case DataType::BFloat16: return kDLBfloat;
    case DataType::Float8E4M3: return kDLFloat8_e4m3fn;
    case DataType::Float8E5M2: return kDLFloat8_e5m2;
    default: return isFloat(type) ? kDLFloat : isSignedInteger(type) ? kDLInt : kDLUInt;
  }
}

}  // namespace

DLDataType toDLPack(DataType type) {
  return {static_cast<uint8_t>(codeOf(type)), static_cast<uint8_t>(8 * sizeOf(type)), 1};
}

bool accepts(DataType declared, DLDataType given) {
  if (isSame(declared, given)) return true;
  if (declared == DataType::Bool) return isSame(DataType::Int8, given) || isSame(DataType::UInt8, given);
  return isSame(numpyTypeOf(declared), given);
}

std::string describe(DLDataType type) {
  constexpr const char* kFamilies[] = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  const std::string lanes = type.lanes == 1 ? "" : fmt::format("x{}", type.lanes);
  for (const DataType fp8 : {DataType::Float8E4M3, DataType::Float8E5M2}) {
    if (isSame(fp8, type)) return std::string(nameOf(fp8));
  }
  if (type.code > kDLBool) return fmt::format("DLPack type {} of {} bits{}", type.code, type.bits, lanes);
  if (type.code == kDLBool && type.bits == 8) return "bool" + lanes;
  return fmt::format("{}{}{}", kFamilies[type.code], type.bits, lanes);
}

}  // namespace rewarp::port
