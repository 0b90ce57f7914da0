#include "port/planner/chat/key.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace rewarp::port::planner {
namespace {

constexpr size_t kMaxQuoted = 400;
/// So much of a key is hidden wherever it stands, since a parser's message may have only a piece.
constexpr size_t kKeyPiece = 8;
constexpr std::string_view kBlanks = " \t\r\n";

}  // namespace

std::string takeKey(const char* variable) {
  char* value = std::getenv(variable);
  if (value == nullptr) return {};
  std::string key = value;
  // /proc shows the first environment of a process and of its forks, whatever is unset later.
  std::memset(value, 0, key.size());
  unsetenv(variable);
  key.erase(0, key.find_first_not_of(kBlanks));
  key.erase(key.find_last_not_of(kBlanks) + 1);
  return key;
}

std::string quoteReply(std::string_view text, std::string_view key) {
  const size_t piece = std::min(kKeyPiece, key.size());
  std::string quoted;
  size_t hiddenUntil = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (quoted.size() >= kMaxQuoted) return quoted + "...";
    if (piece != 0 && i + piece <= text.size() && key.find(text.substr(i, piece)) != std::string_view::npos) {
      if (i >= hiddenUntil) quoted += "[key]";
      hiddenUntil = i + piece;
    }
    if (i < hiddenUntil) continue;
    const auto byte = static_cast<unsigned char>(text[i]);
    quoted += byte >= ' ' && byte <= '~' ? std::string(1, text[i]) : fmt::format("\\x{:02x}", byte);
  }
  return quoted;
}

}  // namespace rewarp::port::planner
