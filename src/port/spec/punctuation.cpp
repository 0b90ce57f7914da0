#include "port/spec/punctuation.h"

#include <fmt/core.h>

#include <utility>

namespace rewarp::port {

std::optional<std::string> fixForPunctuation(std::string_view text) {
  constexpr std::pair<std::string_view, std::string_view> kMarks[] = {
      {"：", ": "}, {"，", ","}, {"、", ","}, {"（", "("}, {"）", ")"}, {"【", "["}, {"】", "]"}, {"｛", "{"},
      {"｝", "}"},  {"“", "\""}, {"”", "\""}, {"‘", "'"},  {"’", "'"},  {"−", "-"},  {"×", "*"},  {"\u3000", " "}};
  for (; !text.empty(); text.remove_prefix(1)) {
    for (const auto& [typed, meant] : kMarks) {
      if (text.starts_with(typed)) return fmt::format("`{}` is not ASCII: type `{}` in its place", typed, meant);
    }
  }
  return std::nullopt;
}

}  // namespace rewarp::port
