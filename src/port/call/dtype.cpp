#include "port/call/dtype.h"

#include <fmt/core.h>

namespace rewarp::port {
namespace {

bool isSame(DataType type, DLDataType given) {
  const DLDataType own = toDLPack(type);
  return own.code == given.code && own.bits == given.bits && own.lanes == given.lanes;
}

}  // namespace

DLDataType toDLPack(DataType type) {
  const DLDataTypeCode code = type == DataType::Bool       ? kDLBool
                              : type == DataType::BFloat16 ? kDLBfloat
                              : isFloat(type)              ? kDLFloat
                              : isSignedInteger(type)      ? kDLInt
                                                           : kDLUInt;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * sizeOf(type)), 1};
}

bool accepts(DataType declared, DLDataType given) {
  if (isSame(declared, given)) return true;
  if (declared == DataType::Bool) return isSame(DataType::Int8, given) || isSame(DataType::UInt8, given);
  return declared == DataType::BFloat16 && isSame(DataType::UInt16, given);
}

std::string describe(DLDataType type) {
  constexpr const char* kFamilies[] = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  const std::string lanes = type.lanes == 1 ? "" : fmt::format("x{}", type.lanes);
  if (type.code > kDLBool) return fmt::format("DLPack type {} of {} bits{}", type.code, type.bits, lanes);
  if (type.code == kDLBool && type.bits == 8) return "bool" + lanes;
  return fmt::format("{}{}{}", kFamilies[type.code], type.bits, lanes);
}

}  // namespace rewarp::port
