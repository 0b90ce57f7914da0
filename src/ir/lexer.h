#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace rewarp::ir {

struct Token {
  std::string_view text;  ///< With its sigil or quotes; empty at the end of the input.
  uint32_t line = 1;
  uint32_t column = 1;
};

/// The tokens of the text form, with one of lookahead. Whatever does not find what it wants throws a located Error.
class Lexer {
 public:
  Lexer(std::string_view text, std::string_view fileName);

  const Token& peek() const { return next_; }
  bool startsWith(char sigil) const { return next_.text.starts_with(sigil); }
  Token take();

  bool accept(std::string_view text);
  void expect(std::string_view text);
  /// Gives the position of the next token among `keywords`.
  std::optional<size_t> acceptOneOf(std::span<const std::string_view> keywords);
  size_t expectOneOf(std::span<const std::string_view> keywords);

  /// A name that starts with `sigil`.
  Token name(char sigil);
  std::string string();
  /// Decimal, or hexadecimal after 0x.
  uint64_t number(uint64_t limit = UINT64_MAX);

  [[noreturn]] void fail(const Token& at, std::string message) const;
  [[noreturn]] void expected(std::string_view what) const;

 private:
  void skipBlanks();
  size_t tokenLength() const;

  std::string_view rest_;
  std::string_view fileName_;
  const char* lineStart_;
  Token next_;
};

/// The same forms as Lexer::number.
std::optional<uint64_t> parseNumber(std::string_view text);

}  // namespace rewarp::ir
