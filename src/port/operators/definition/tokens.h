#pragma once

#include <initializer_list>
#include <string_view>

#include "port/operators/definition/definition.h"

namespace rewarp::port::operators {

struct Token {
  enum class Kind : uint8_t { End, Word, Number, Text, Sign };

  Kind kind = Kind::End;
  std::string text;   ///< Of a Text, without its quotes.
  uint32_t line = 0;  ///< 0 in a header.
};

/// Stands for all that a preprocessor's condition guards, since only the build knows which way that goes.
inline constexpr std::string_view kConditional = "#if";

/// A place in a file's tokens, with the source's own headers and the macros without parameters expanded.
class Cursor {
 public:
  Cursor(const std::string& file, const FileReader& read);

  size_t position = 0;

  const Token& peek(size_t ahead = 0) const { return tokens_[std::min(position + ahead, tokens_.size() - 1)]; }
  bool atEnd() const { return peek().kind == Token::Kind::End; }
  bool at(std::string_view text, size_t ahead = 0) const {
    return peek(ahead).kind != Token::Kind::Text && peek(ahead).text == text;
  }
  bool atAny(std::initializer_list<std::string_view> texts) const;
  bool accept(std::string_view text);
  const Token& next();
  void expect(std::string_view text);

  /// One token, or a whole pair of brackets.
  void skip();
  void skipTo(std::initializer_list<std::string_view> stops);
  /// From `<` to after its `>`. False, and nothing is skipped, where these are no template's arguments.
  bool skipTemplateArguments();
  void skipStatement(int depth = 0);

  /// Throws Unreadable, with the line.
  [[noreturn]] void fail(std::string_view reason) const;
  [[noreturn]] void unexpected() const;

 private:
  std::vector<Token> tokens_;
};

}  // namespace rewarp::port::operators
