#include "frontend/ptx/lexer.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/characters.h"

namespace rewarp::ptx {
namespace {

using Kind = Token::Kind;

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isWordCharacter(char c) { return isDigit(c) || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || c == '$'; }

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  Token next() {
    const size_t previousEnd = at_;
    skipBlanks();
    const size_t start = at_;
    const syntax::Position position = here();
    const Kind kind = scan(start > 0 && start == previousEnd && isWordCharacter(text_[start - 1]));
    return {kind, text_.substr(start, at_ - start), position};
  }

 private:
  char peek(size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  bool startsWith(std::string_view prefix) const { return text_.substr(at_).starts_with(prefix); }
  syntax::Position here() const { return {line_, static_cast<uint32_t>(at_ - lineStart_ + 1)}; }

  void advanceTo(size_t end) {
    for (end = std::min(end, text_.size()); at_ < end;) {
      if (text_[at_++] != '\n') continue;
      ++line_;
      lineStart_ = at_;
    }
  }

  void skipBlanks() {
    for (;;) {
      advanceTo(text_.find_first_not_of(" \t\r\n\f\v", at_));
      if (startsWith("//")) {
        advanceTo(text_.find('\n', at_));
      } else if (startsWith("/*")) {
        const size_t end = text_.find("*/", at_ + 2);
        if (end == std::string_view::npos) syntax::malformed(here(), "the comment does not end");
        advanceTo(end + 2);
      } else {
        return;
      }
    }
  }

  void skipWord() {
    do ++at_;
    while (isWordCharacter(peek()));
  }

  Kind scan(bool touchesWord) {
    const char first = peek();
    if (at_ == text_.size()) return Kind::End;
    if (isDigit(first) || (first == '.' && isDigit(peek(1)) && !touchesWord)) return scanNumber();
    if (first == '"') return scanString();
    if (first == '.' && isWordCharacter(peek(1))) {
      for (skipWord(); startsWith("::"); skipWord()) ++at_;
      return Kind::Directive;
    }
    if (isWordCharacter(first) || (first == '%' && isWordCharacter(peek(1)))) {
      skipWord();
      return Kind::Name;
    }
    if (first <= ' ' || first > '~') syntax::malformed(here(), unexpectedByte(first));
    constexpr std::string_view kPairs[] = {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
    at_ += std::ranges::any_of(kPairs, [&](std::string_view pair) { return startsWith(pair); }) ? 2 : 1;
    return Kind::Punctuation;
  }

  Kind scanNumber() {
    const bool isDecimal = peek() != '0' || std::string_view("xfd").find(peek(1) | 32) == std::string_view::npos;
    do {
      skipWord();
    } while (isDecimal && (peek() == '.' || ((peek() == '+' || peek() == '-') && (text_[at_ - 1] | 32) == 'e')));
    return Kind::Number;
  }

  Kind scanString() {
    const size_t end = text_.find_first_of("\"\n", at_ + 1);
    if (end == std::string_view::npos || text_[end] != '"') syntax::malformed(here(), "the string does not end");
    at_ = end + 1;
    return Kind::String;
  }

  std::string_view text_;
  size_t at_ = 0;
  size_t lineStart_ = 0;
  uint32_t line_ = 1;
};

}  // namespace

Lexer::Lexer(std::string_view text) {
  Scanner scanner(text);
  do {
    tokens_.push_back(scanner.next());
  } while (tokens_.back().kind != Kind::End);
}

bool Lexer::accept(std::string_view text) {
  if (peek().text != text) return false;
  ++next_;
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) expected(fmt::format("`{}`", text));
}

const Token& Lexer::expect(Kind kind, std::string_view description) {
  if (!at(kind)) expected(description);
  return take();
}

void Lexer::expected(std::string_view description) const {
  const std::string found = at(Kind::End) ? "the end" : fmt::format("`{}`", peek().text);
  syntax::malformed(peek().position, fmt::format("expected {}, but found {}", description, found));
}

}  // namespace rewarp::ptx
