#include "intent/plan/scanner.h"

#include <fmt/core.h>

#include <algorithm>

#include "intent/plan/syntax.h"
#include "support/characters.h"
#include "support/diagnostic.h"

namespace rewarp::intent {
namespace {

using ir::keywords::isNameCharacter;

size_t tokenLength(std::string_view rest) {
  if (rest[0] == '"') return std::min(rest.find_first_of("\"\n", 1), rest.size() - 1) + 1;
  if (rest.starts_with("<=") || rest.starts_with(">=") || rest.starts_with("==")) return 2;
  if (!isNameCharacter(rest[0])) return 1;
  const bool isDecimal = !syntax::startsName(rest[0]) && !rest.starts_with("0x");
  size_t length = 1;
  const auto isExponentSign = [&] {
    return isDecimal && (rest[length] == '-' || rest[length] == '+') &&
           (rest[length - 1] == 'e' || rest[length - 1] == 'E');
  };
  while (length < rest.size() && (isNameCharacter(rest[length]) || isExponentSign())) ++length;
  return length;
}

}  // namespace

Scanner::Scanner(std::string_view text, std::string_view fileName) : fileName_(fileName) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  uint32_t line = 1;
  uint32_t column = 1;
  while (!text.empty()) {
    size_t length = 1;
    if (text.starts_with("//")) {
      length = std::min(text.find('\n'), text.size());
    } else if (text[0] == '\n') {
      ++line;
      column = 0;
    } else if (text[0] != ' ' && text[0] != '\t' && text[0] != '\r') {
      length = tokenLength(text);
      tokens_.push_back({text.substr(0, length), line, column});
      const char first = text[0];
      if (first < ' ' || first > '~') fail(tokens_.back(), unexpectedByte(first));
    }
    column += length;
    text.remove_prefix(length);
  }
  tokens_.push_back({"", line, column});
}

const ir::Token& Scanner::peek(size_t ahead) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }

ir::Token Scanner::take() {
  const ir::Token token = peek();
  ++next_;
  return token;
}

bool Scanner::accept(std::string_view text) {
  if (peek().text != text) return false;
  take();
  return true;
}

void Scanner::expect(std::string_view text) {
  if (!accept(text)) expected(fmt::format("`{}`", text));
}

bool Scanner::atName() const { return !peek().text.empty() && syntax::startsName(peek().text[0]); }

ir::Token Scanner::name() {
  if (!atName()) expected("a name");
  return take();
}

std::string Scanner::string() {
  if (!peek().text.starts_with('"')) expected("a string");
  const ir::Token token = take();
  try {
    return ir::Lexer(token.text, fileName_).string();
  } catch (const Error& error) {
    fail(token, error.what());
  }
}

uint64_t Scanner::number(uint64_t limit) {
  const std::optional<uint64_t> value = ir::parseNumber(peek().text);
  if (!value || *value > limit) expected(fmt::format("a number from 0 to {}", limit));
  take();
  return *value;
}

void Scanner::fail(const ir::Token& at, std::string message) const {
  throw Error(Failure::BadInput, Diagnostic{.code = "invalid_plan",
                                            .message = std::move(message),
                                            .location = {std::string(fileName_), at.line, at.column}});
}

void Scanner::expected(std::string_view what) const {
  if (peek().text.empty()) fail(peek(), fmt::format("expected {}, but the text ends", what));
  fail(peek(), fmt::format("expected {}, not `{}`", what, peek().text));
}

}  // namespace rewarp::intent
