#include "port/spec/node_values.h"

#include <fmt/core.h>

#include <algorithm>

#include "port/spec/spec.h"

namespace rewarp::port {

using Kind = Node::Kind;

const Node* given(const Node& map, std::string_view key) {
  const Node* node = map.find(key);
  return node != nullptr && node->kind != Kind::Null ? node : nullptr;
}

const std::string& textOf(const Node& node, std::string_view expected) {
  if (node.kind != Kind::Text) node.mismatch(expected);
  return node.text;
}

std::vector<Node> listOf(const Node& node) { return node.kind == Kind::List ? node.items : std::vector{node}; }

const std::vector<Node>& entriesOf(const Node& node, std::string_view expected) {
  if (node.kind != Kind::Map && node.kind != Kind::Null) node.mismatch(expected);
  return node.items;
}

size_t choose(const Node& node, std::string_view what, const Names& choices) {
  const auto found = std::ranges::find(choices, textOf(node, what));
  if (found == choices.end()) node.mismatch(what, suggest(node.text, choices));
  return found - choices.begin();
}

bool flagOf(const Node& node) {
  const Names choices = {"false", "true", "False", "True", "FALSE", "TRUE", "no", "yes", "off", "on", "0", "1"};
  return choose(node, "true or false", choices) % 2 == 1;
}

void checkKeys(const Node& node, const Names& keys, std::vector<Diagnostic>& warnings) {
  for (const Node& item : entriesOf(node, fmt::format("a map with keys such as `{}`", keys.front()))) {
    if (std::ranges::count(keys, item.name) != 0) continue;
    // `{atol:0}` and `{range: 1,000}` are valid YAML, and to go on would misread them.
    if (item.kind == Kind::Null && !isIdentifier(item.name) && !item.name.ends_with(')')) {
      item.origin.fail("bad_spec", "expected `key: value`", "put a space after each colon, and no comma in a number");
    }
    const std::string message =
        fmt::format("this key is unknown and ignored; the nearest is `{}`", nearestName(item.name, keys));
    warnings.push_back(item.origin.diagnostic("unknown_key", message, suggest(item.name, keys)));
    warnings.back().severity = Severity::Warning;
  }
}

std::string quote(std::string_view text) {
  std::string result = "\"";
  for (const unsigned char c : text) {
    result += c < ' ' || c == '"' || c == '\\' ? fmt::format("\\x{:02x}", c) : std::string(1, static_cast<char>(c));
  }
  return result + '"';
}

}  // namespace rewarp::port
