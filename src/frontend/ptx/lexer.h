#pragma once

#include <string_view>

#include "frontend/ptx/syntax.h"

namespace rewarp::ptx {

struct Token {
  enum class Kind : uint8_t { End, Name, Directive, Number, String, Punctuation };

  Kind kind = Kind::End;
  std::string_view text;  ///< A directive has its dot, and a string its quotes.
  syntax::Position position;
};

/// The tokens of a text, which must outlive them. Every modifier and type is a directive.
class Lexer {
 public:
  explicit Lexer(std::string_view text);

  const Token& peek(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  bool at(Token::Kind kind) const { return peek().kind == kind; }
  const Token& take() { return tokens_[std::min(next_++, tokens_.size() - 1)]; }
  bool accept(std::string_view text);

  void expect(std::string_view text);
  const Token& expect(Token::Kind kind, std::string_view description);
  [[noreturn]] void expected(std::string_view description) const;

 private:
  std::vector<Token> tokens_;
  size_t next_ = 0;
};

}  // namespace rewarp::ptx
