#include <fmt/core.h>

#include <algorithm>

#include "port/spec/document.h"

#include "port/spec/punctuation.h"

namespace rewarp::port {

const Node* Node::find(std::string_view key) const {
  const auto found = std::ranges::find(items, key, &Node::name);
  return found == items.end() ? nullptr : &*found;
}

void Node::mismatch(std::string_view expected, std::string fix) const {
  const std::string found = kind == Kind::Null   ? "nothing"
                            : kind == Kind::List ? fmt::format("a list of {}", items.size())
                            : kind == Kind::Map  ? "a map"
                                                 : fmt::format("`{:.80}`", text);
  origin.fail("bad_spec", fmt::format("expected {}, found {}", expected, found),
              fixForPunctuation(text).value_or(std::move(fix)));
}

}  // namespace rewarp::port
