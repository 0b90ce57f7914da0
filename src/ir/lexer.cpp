#include "ir/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "ir/keywords.h"
#include "support/characters.h"
#include "support/diagnostic.h"

namespace rewarp::ir {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

bool isWordCharacter(char c) { return keywords::isNameCharacter(c) || c == '-' || c == '+'; }

std::optional<uint64_t> parseDigits(std::string_view text, int base) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace

std::optional<uint64_t> parseNumber(std::string_view text) {
  return text.starts_with("0x") ? parseDigits(text.substr(2), 16) : parseDigits(text, 10);
}

Lexer::Lexer(std::string_view text, std::string_view fileName)
    : rest_(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0)),
      fileName_(fileName),
      lineStart_(rest_.data()) {
  take();
}

void Lexer::skipBlanks() {
  while (!rest_.empty()) {
    if (rest_.starts_with("//")) {
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    } else if (rest_[0] == '\n') {
      rest_.remove_prefix(1);
      lineStart_ = rest_.data();
      ++next_.line;
    } else if (rest_[0] == ' ' || rest_[0] == '\t' || rest_[0] == '\r') {
      rest_.remove_prefix(1);
    } else {
      return;
    }
  }
}

size_t Lexer::tokenLength() const {
  if (rest_.empty()) return 0;
  const char first = rest_[0];
  if (first == '"') {
    const size_t end = rest_.find_first_of("\"\n", 1);
    if (end == std::string_view::npos || rest_[end] != '"') fail(next_, "this string is not closed on its line");
    return end + 1;
  }
  if (std::string_view("(){}[]:,=*").find(first) != std::string_view::npos) return 1;
  if (!isWordCharacter(first) && std::string_view("%@$^").find(first) == std::string_view::npos) {
    fail(next_, unexpectedByte(first));
  }
  return std::find_if_not(rest_.begin() + 1, rest_.end(), isWordCharacter) - rest_.begin();
}

Token Lexer::take() {
  const Token taken = next_;
  skipBlanks();
  next_.column = rest_.data() - lineStart_ + 1;
  next_.text = rest_.substr(0, tokenLength());
  rest_.remove_prefix(next_.text.size());
  return taken;
}

bool Lexer::accept(std::string_view text) {
  if (next_.text != text) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) expected(fmt::format("`{}`", text));
}

std::optional<size_t> Lexer::acceptOneOf(std::span<const std::string_view> keywords) {
  for (size_t i = 0; i < keywords.size(); ++i) {
    if (accept(keywords[i])) return i;
  }
  return std::nullopt;
}

size_t Lexer::expectOneOf(std::span<const std::string_view> keywords) {
  if (const std::optional<size_t> position = acceptOneOf(keywords)) return *position;
  std::string choices;
  for (const std::string_view keyword : keywords) choices += fmt::format("{} {}", choices.empty() ? "" : ",", keyword);
  expected("one of" + choices);
}

Token Lexer::name(char sigil) {
  if (!startsWith(sigil) || next_.text.size() == 1) expected(fmt::format("a name that starts with `{}`", sigil));
  return take();
}

std::string Lexer::string() {
  if (!startsWith('"')) expected("a string");
  const std::string_view text = next_.text.substr(1, next_.text.size() - 2);
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\') {
      bytes += text[i];
      continue;
    }
    const std::optional<uint64_t> byte = parseDigits(text.substr(i + 1, 2), 16);
    if (!byte || i + 2 >= text.size()) fail(next_, "a backslash in a string takes two hexadecimal digits");
    bytes += static_cast<char>(*byte);
    i += 2;
  }
  take();
  return bytes;
}

uint64_t Lexer::number(uint64_t limit) {
  const std::optional<uint64_t> value = parseNumber(next_.text);
  if (!value || *value > limit) expected(fmt::format("a number from 0 to {}", limit));
  take();
  return *value;
}

void Lexer::fail(const Token& at, std::string message) const {
  throw Error(Failure::BadInput, Diagnostic{.code = "invalid_ir",
                                            .message = std::move(message),
                                            .location = {std::string(fileName_), at.line, at.column}});
}

void Lexer::expected(std::string_view what) const {
  if (next_.text.empty()) fail(next_, fmt::format("expected {}, but the text ends", what));
  fail(next_, fmt::format("expected {}, not `{}`", what, next_.text));
}

}  // namespace rewarp::ir
