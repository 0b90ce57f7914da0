#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/lexer.h"

namespace rewarp::intent {

/// The tokens of a plan's text. The IR's lexer will not do, as it has no operators and takes `n-1` for one word.
/// Whatever does not find what it wants throws a located Error.
class Scanner {
 public:
  Scanner(std::string_view text, std::string_view fileName);

  /// Its text is empty at the end of the input.
  const ir::Token& peek(size_t ahead = 0) const;
  ir::Token take();
  bool accept(std::string_view text);
  void expect(std::string_view text);

  bool atName() const;
  ir::Token name();
  std::string string();
  uint64_t number(uint64_t limit);

  [[noreturn]] void fail(const ir::Token& at, std::string message) const;
  [[noreturn]] void expected(std::string_view what) const;

 private:
  std::string_view fileName_;
  std::vector<ir::Token> tokens_;
  size_t next_ = 0;
};

}  // namespace rewarp::intent
