#include "ir/type.h"

#include <bit>

#include "support/half.h"

namespace rewarp::ir {
namespace {

constexpr std::string_view kNames[] = {"i1", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64", "ptr"};

}  // namespace

uint64_t encodeFloat(double value, Type type) {
  switch (type) {
    case Type::F16: return encodeFloat16(value);
    case Type::BF16: return encodeBFloat16(value);
    case Type::F32: return std::bit_cast<uint32_t>(static_cast<float>(value));
    default: return std::bit_cast<uint64_t>(value);
  }
}

double decodeFloat(uint64_t bits, Type type) {
  switch (type) {
    case Type::F16: return decodeFloat16(bits);
    case Type::BF16: return decodeBFloat16(bits);
    case Type::F32: return std::bit_cast<float>(static_cast<uint32_t>(bits));
    default: return std::bit_cast<double>(bits);
  }
}

std::string_view nameOf(Type type) { return kNames[static_cast<size_t>(type)]; }

std::optional<Type> parseType(std::string_view name) {
  for (size_t i = 0; i < std::size(kNames); ++i) {
    if (kNames[i] == name) return static_cast<Type>(i);
  }
  return std::nullopt;
}

}  // namespace rewarp::ir
