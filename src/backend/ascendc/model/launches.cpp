#include "backend/ascendc/model/launches.h"

#include <algorithm>
#include <cctype>

#include "support/strings.h"

namespace rewarp::ascendc {
namespace {

size_t quotedLength(std::string_view text) {
  size_t end = 1;
  while (end < text.size() && text[end] != text[0] && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

size_t rawLength(std::string_view text, size_t quote) {
  const size_t open = text.find('(', quote);
  if (open == std::string_view::npos) return text.size();
  const std::string close = ")" + std::string(text.substr(quote + 1, open - quote - 1)) + "\"";
  const size_t end = text.find(close, open);
  return end == std::string_view::npos ? text.size() : end + close.size();
}

/// A literal, a word or a number is one token, and so is any other character.
size_t tokenLength(std::string_view text) {
  if (text[0] == '"' || text[0] == '\'') return quotedLength(text);
  if (!isInIdentifier(text[0])) return 1;
  const bool isNumber = isDigit(text[0]);
  size_t end = 1;
  while (end < text.size() && (isInIdentifier(text[end]) || (isNumber && text[end] == '\''))) ++end;
  return text[end - 1] == 'R' && text.substr(end).starts_with('"') ? rawLength(text, end) : end;
}

}  // namespace

std::string spellLaunchesAsCalls(std::string_view preprocessed) {
  std::string result;
  std::string_view previous;
  bool isOpen = false;
  int depth = 0;
  for (std::string_view rest = preprocessed; !rest.empty();) {
    if (!isOpen && rest.starts_with("<<<") && previous != "operator") {
      result += " % ::ascend_model::configure(";
      rest.remove_prefix(3);
      isOpen = true;
      depth = 0;
    } else if (isOpen && depth == 0 && rest.starts_with(">>>") && !rest.starts_with(">>>>")) {
      result += ')';
      rest.remove_prefix(3);
      isOpen = false;
    } else {
      const std::string_view token = rest.substr(0, tokenLength(rest));
      if (token == "(") ++depth;
      if (token == ")") --depth;
      if (std::isspace(static_cast<unsigned char>(token[0])) == 0) previous = token;
      result += token;
      rest.remove_prefix(token.size());
    }
  }
  return result;
}

}  // namespace rewarp::ascendc
