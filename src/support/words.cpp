#include "support/words.h"

namespace rewarp {
namespace {

bool isAmong(char letter, std::string_view letters) { return letters.find(letter) != std::string_view::npos; }

}  // namespace

ShellWords splitAsShell(std::string_view text, std::string_view separators) {
  std::vector<std::string> words;
  bool isInWord = false;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    const bool escapes = letter == '\\' && i + 1 < text.size() &&
                         (quote == 0 || (quote == '"' && isAmong(text[i + 1], kSpecialInQuotes)));
    if (escapes) ++i;
    if (escapes && text[i] == '\n') continue;
    if (quote == 0 && isAmong(letter, separators)) {
      isInWord = false;
      continue;
    }
    if (!isInWord) words.emplace_back();
    isInWord = true;
    if (quote == 0 ? isAmong(letter, "\"'") : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else {
      words.back() += text[i];
    }
  }
  return {std::move(words), quote != 0};
}

}  // namespace rewarp
