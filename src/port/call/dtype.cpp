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

bool accepts(const TensorSpec& tensor, DLDataType given) {
  const auto is = [&](DLDataTypeCode code, uint8_t bits) {
    return given.code == code && given.bits == bits && given.lanes == 1;
  };
  if (tensor.encoding == Encoding::Float4) {
    if (given.code == kDLFloat4_e2m1fn) return given.bits == 4 && given.lanes != 0;
    return (given.code == kDLInt || given.code == kDLUInt) && given.bits >= 8 && given.lanes == 1;
  }
  if (isSame(*tensor.dtype, given) || isSame(numpyTypeOf(*tensor.dtype), given)) return true;
  switch (*tensor.dtype) {
    case DataType::Bool: return is(kDLInt, 8) || is(kDLUInt, 8) || is(kDLBool, 1);
    case DataType::Float8E4M3: return is(kDLFloat8_e4m3, 8) || is(kDLFloat8_e4m3fnuz, 8);
    case DataType::Float8E5M2: return is(kDLFloat8_e5m2fnuz, 8);
    default: return false;
  }
}

bool isFnuz(DLDataType type) { return type.code == kDLFloat8_e4m3fnuz || type.code == kDLFloat8_e5m2fnuz; }

bool isFloat8(const TensorSpec& tensor) { return isFloat(*tensor.dtype) && sizeOf(*tensor.dtype) == 1; }

std::string describe(DLDataType type) {
  constexpr const char* kFamilies[] = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  constexpr const char* kNarrowFloats[] = {"e3m4",     "e4m3",    "e4m3b11fnuz", "e4m3fn", "e4m3fnuz", "e5m2",
                                           "e5m2fnuz", "e8m0fnu", "e2m3fn",      "e3m2fn", "e2m1fn"};
  static_assert(std::size(kFamilies) == kDLFloat8_e3m4 &&
                std::size(kNarrowFloats) == kDLFloat4_e2m1fn - kDLFloat8_e3m4 + 1);
  const std::string lanes = type.lanes == 1 ? "" : fmt::format("x{}", type.lanes);
  if (type.code > kDLFloat4_e2m1fn) return fmt::format("DLPack type {} of {} bits{}", type.code, type.bits, lanes);
  if (type.code > kDLBool)
    return fmt::format("float{}_{}{}", type.bits, kNarrowFloats[type.code - kDLFloat8_e3m4], lanes);
  if (type.code == kDLBool && type.bits == 8) return "bool" + lanes;
  return fmt::format("{}{}{}", kFamilies[type.code], type.bits, lanes);
}

std::string_view dtypeNameOf(const TensorSpec& tensor) {
  if (tensor.encoding == Encoding::Plain) return nameOf(*tensor.dtype);
  return tensor.encoding == Encoding::TFloat32 ? "tfloat32" : "float4_e2m1fn";
}

}  // namespace rewarp::port
