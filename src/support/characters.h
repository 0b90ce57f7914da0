#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>

namespace rewarp {

/// A lexer's complaint about a byte that starts no token.
inline std::string unexpectedByte(char byte) {
  const auto code = static_cast<uint8_t>(byte);
  return fmt::format("unexpected byte {:#04x}{}", code,
                     code < 0x80 ? "" : ", which is not ASCII: look for a no-break space or a curly quote");
}

}  // namespace rewarp
