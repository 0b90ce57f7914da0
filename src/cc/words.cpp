#include "cc/words.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "support/words.h"

namespace rewarp::cc {
namespace {

bool contains(std::string_view letters, char letter) { return letters.find(letter) != std::string_view::npos; }

std::string quoteIfNeeded(const std::string& word) {
  const auto isPlain = [](unsigned char letter) { return std::isalnum(letter) || contains("_-+=./,:@", letter); };
  if (!word.empty() && std::ranges::all_of(word, isPlain)) return word;
  std::string text = "\"";
  for (const char letter : word) {
    if (contains(kSpecialInQuotes, letter)) text += '\\';
    text += letter;
  }
  return text + '"';
}

}  // namespace

Words splitWords(std::string_view text, std::string_view separators) {
  Words words = splitAsShell(text, separators).words;
  std::erase(words, "");
  return words;
}

Words splitList(std::string_view text) {
  Words items(1);
  bool isQuoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("\\,")) {
      items.back() += text[++i];
    } else if (text[i] == ',' && !isQuoted) {
      items.emplace_back();
    } else {
      isQuoted ^= text[i] == '"';
      items.back() += text[i];
    }
  }
  std::erase(items, "");
  return items;
}

std::string joinWords(const Words& words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + quoteIfNeeded(word);
  return line;
}

}  // namespace rewarp::cc
