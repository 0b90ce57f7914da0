#include "port/operators/definition/tokens.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <set>
#include <span>

#include "support/strings.h"

namespace rewarp::port::operators {
namespace {

using Kind = Token::Kind;
using Line = std::vector<Token>;

constexpr size_t kMostTokens = 2'000'000;
constexpr int kDeepest = 64;
constexpr std::string_view kPairs[] = {"::", "->", "++", "--", "==", "!=", "<=", ">=", "&&", "||", "+=", "-=", "*="};

size_t lengthOfNumber(std::string_view text) {
  size_t end = 1;
  const auto isExponentSign = [&] { return (text[end] == '-' || text[end] == '+') && (text[end - 1] | 0x20) == 'e'; };
  while (end < text.size() && (isInIdentifier(text[end]) || text[end] == '.' || text[end] == '\'' || isExponentSign()))
    ++end;
  return end;
}

size_t lengthOfQuotation(std::string_view text) {
  size_t end = 1;
  while (end < text.size() && text[end] != text[0] && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

/// The logical lines that have tokens.
std::vector<Line> split(std::string_view text) {
  std::vector<Line> lines(1);
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  for (uint32_t line = 1; !text.empty();) {
    const auto lengthThrough = [&](std::string_view end, size_t from) {
      return std::min(text.find(end, from), text.size() - end.size()) + end.size();
    };
    size_t length = 1;
    const auto add = [&](Kind kind, size_t size) {
      length = size;
      lines.back().push_back(
          {kind, std::string(kind == Kind::Text ? text.substr(1, size - 2) : text.substr(0, size)), line});
    };
    if (text.starts_with("/*")) {
      length = lengthThrough("*/", 2);
    } else if (text.starts_with("//")) {
      length = std::min(text.find('\n'), text.size());
    } else if (text[0] == '\\') {
      length = lengthThrough("\n", 0);
    } else if (text[0] == '\n') {
      if (!lines.back().empty()) lines.emplace_back();
    } else if (text[0] == '"' || text[0] == '\'') {
      add(text[0] == '"' ? Kind::Text : Kind::Sign, lengthOfQuotation(text));
    } else if (isDigit(text[0]) || (text[0] == '.' && text.size() > 1 && isDigit(text[1]))) {
      add(Kind::Number, lengthOfNumber(text));
    } else if (isInIdentifier(text[0])) {
      add(Kind::Word, std::ranges::find_if_not(text, isInIdentifier) - text.begin());
    } else if (std::isspace(static_cast<unsigned char>(text[0])) == 0) {
      add(Kind::Sign, std::ranges::count(kPairs, text.substr(0, 2)) != 0 ? 2 : 1);
    }
    line += std::ranges::count(text.substr(0, length), '\n');
    text.remove_prefix(length);
  }
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

std::string_view directiveOf(const Line& line) {
  const bool isOne = line.size() > 1 && line[0].kind == Kind::Sign && line[0].text == "#";
  return isOne ? std::string_view(line[1].text) : "";
}

class Preprocessor {
 public:
  explicit Preprocessor(const FileReader& read) : read_(read) {}

  std::vector<Token> tokens;

  void include(const std::filesystem::path& file, int depth) {
    if (depth > kDeepest) throw Unreadable("its headers are nested too deeply");
    const std::optional<std::string> text = seen_.insert(file).second ? read_(file) : std::nullopt;
    if (!text) return;
    const std::vector<Line> lines = split(*text);
    const bool isGuarded = depth > 0 && lines.size() > 2 && directiveOf(lines[0]) == "ifndef" &&
                           directiveOf(lines[1]) == "define" && lines[0].back().text == lines[1].back().text;
    int conditions = 0;
    for (const Line& line : std::span(lines).subspan(isGuarded ? 1 : 0)) {
      const std::string_view directive = directiveOf(line);
      const uint32_t number = depth == 0 ? line[0].line : 0;
      const Token unknown{Kind::Sign, std::string(kConditional), number};
      if (directive.starts_with("if")) {
        if (conditions++ == 0) tokens.push_back(unknown);
      } else if (directive == "endif") {
        conditions = std::max(conditions - 1, 0);
      } else if ((directive == "define" || directive == "undef") && line.size() > 2) {
        // A macro with parameters cannot be told from a bracketed value here, but it is followed by a bracket.
        macros_[line[2].text] = conditions > 0 ? Line{unknown} : Line(line.begin() + 3, line.end());
        if (directive == "undef" && conditions == 0) macros_.erase(line[2].text);
      } else if (conditions == 0 && directive == "include" && line.size() > 2 && line[2].kind == Kind::Text) {
        include((file.parent_path() / line[2].text).lexically_normal(), depth + 1);
      } else if (conditions == 0 && directive.empty()) {
        expand(line, depth == 0 ? std::nullopt : std::optional(0U), 0);
      }
    }
  }

 private:
  void expand(const Line& line, std::optional<uint32_t> number, int depth) {
    for (size_t i = 0; i < line.size(); ++i) {
      if (depth > kDeepest || ++expanded_ > kMostTokens) throw Unreadable("it expands to too much text");
      const Token& token = line[i];
      const auto macro = token.kind == Kind::Word ? macros_.find(token.text) : macros_.end();
      if (macro != macros_.end() && (i + 1 == line.size() || line[i + 1].text != "(")) {
        expand(macro->second, number.value_or(token.line), depth + 1);
      } else {
        tokens.push_back({token.kind, token.text, number.value_or(token.line)});
      }
    }
  }

  const FileReader& read_;
  std::set<std::string> seen_;
  std::map<std::string, Line> macros_;
  size_t expanded_ = 0;
};

}  // namespace

Cursor::Cursor(const std::string& file, const FileReader& read) {
  Preprocessor preprocessor(read);
  preprocessor.include(file, 0);
  tokens_ = std::move(preprocessor.tokens);
  tokens_.push_back({.line = tokens_.empty() ? 1 : tokens_.back().line});
}

bool Cursor::atAny(std::initializer_list<std::string_view> texts) const {
  return std::ranges::any_of(texts, [&](std::string_view text) { return at(text); });
}

bool Cursor::accept(std::string_view text) {
  if (!at(text)) return false;
  ++position;
  return true;
}

const Token& Cursor::next() {
  if (atEnd()) unexpected();
  return tokens_[position++];
}

void Cursor::expect(std::string_view text) {
  if (!accept(text)) unexpected();
}

void Cursor::skip() {
  int depth = 0;
  do {
    if (peek().kind == Kind::Sign) depth += atAny({"(", "[", "{"}) ? 1 : atAny({")", "]", "}"}) ? -1 : 0;
    next();
  } while (depth > 0);
}

void Cursor::skipTo(std::initializer_list<std::string_view> stops) {
  while (!atAny(stops)) skip();
}

bool Cursor::skipTemplateArguments() {
  const size_t start = position;
  for (int depth = 0; at("<") || (depth > 0 && !atEnd() && !atAny({";", "{", "}", ")"}));) {
    depth += at("<") ? 1 : at(">") ? -1 : 0;
    skip();
    if (depth == 0) return true;
  }
  position = start;
  return false;
}

void Cursor::skipStatement(int depth) {
  if (depth > kDeepest) fail("statements are nested too deeply");
  if (at(kConditional) || at("do")) unexpected();
  if (at("{")) return skip();
  if (!atAny({"if", "for", "while", "switch"})) {
    skipTo({";"});
    return skip();
  }
  const bool isChoice = next().text == "if";
  skip();
  skipStatement(depth + 1);
  if (isChoice && accept("else")) skipStatement(depth + 1);
}

void Cursor::fail(std::string_view reason) const {
  throw Unreadable(peek().line == 0 ? fmt::format("in a header: {}", reason)
                                    : fmt::format("line {}: {}", peek().line, reason));
}

void Cursor::unexpected() const {
  if (at(kConditional)) fail("it depends on a condition of the preprocessor");
  fail(atEnd() ? "the file ends too soon" : fmt::format("`{:.60}` is not understood here", peek().text));
}

}  // namespace rewarp::port::operators
