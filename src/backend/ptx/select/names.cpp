#include "backend/ptx/select/names.h"

#include <algorithm>

namespace rewarp::nvptx {

std::string toIdentifier(std::string_view text) {
  const auto isDigit = [](char c) { return c >= '0' && c <= '9'; };
  std::string name(text);
  std::ranges::replace_if(name, [&](char c) { return !isDigit(c) && ((c | 32) < 'a' || (c | 32) > 'z'); }, '_');
  return name.empty() || name == "_" || name == "WARP_SZ" || isDigit(name[0]) ? 'x' + name : name;
}

std::string toPlainText(std::string_view text) {
  std::string plain(text);
  std::ranges::replace_if(plain, [](char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; }, '_');
  return plain;
}

std::string entryName(const ir::Kernel& kernel) {
  return toIdentifier(kernel.symbol.empty() ? kernel.name : kernel.symbol);
}

}  // namespace rewarp::nvptx
