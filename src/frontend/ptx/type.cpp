#include "frontend/ptx/type.h"

#include <utility>

namespace rewarp::ptx {
namespace {

constexpr std::pair<std::string_view, Type> kScalars[] = {{"pred", kPredicate},
                                                          {"b8", kU8},
                                                          {"b16", kU16},
                                                          {"b32", kU32},
                                                          {"b64", kU64},
                                                          {"u8", kU8},
                                                          {"u16", kU16},
                                                          {"u32", kU32},
                                                          {"u64", kU64},
                                                          {"s8", kS32.withWidth(8)},
                                                          {"s16", kS32.withWidth(16)},
                                                          {"s32", kS32},
                                                          {"s64", kS64},
                                                          {"f16", kF16},
                                                          {"bf16", kBF16},
                                                          {"f32", kF32},
                                                          {"f64", kF64}};

constexpr std::pair<std::string_view, Space> kSpaces[] = {
    {"reg", Space::Register},          {"param", Space::Parameter}, {"param::entry", Space::Parameter},
    {"param::func", Space::Parameter}, {"local", Space::Local},     {"shared", Space::Shared},
    {"shared::cta", Space::Shared},    {"global", Space::Global},   {"const", Space::Constant}};

}  // namespace

std::optional<Type> parseType(std::string_view name) {
  const bool isPair = name.ends_with("16x2") && name != "b16x2";
  if (isPair) name.remove_suffix(2);
  for (auto [known, type] : kScalars) {
    if (isPair) type.lanes = 2;
    if (name == known) return type;
  }
  return std::nullopt;
}

std::optional<Space> parseSpace(std::string_view name) {
  for (const auto& [known, space] : kSpaces) {
    if (name == known) return space;
  }
  return std::nullopt;
}

}  // namespace rewarp::ptx
