#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "port/spec/origin.h"

namespace rewarp::port {

/// A YAML value that knows its place. Scalars stay text, since what they mean depends on their key.
struct Node {
  enum class Kind : uint8_t { Null, Text, List, Map };

  Kind kind = Kind::Null;
  std::string name;  ///< Its key in the enclosing map.
  std::string text;
  std::vector<Node> items;
  Origin origin;

  /// The entry of a map; null if there is none.
  const Node* find(std::string_view key) const;

  /// Throws a BadInput Error which says that `expected`, such as "a list of extents", belongs here, and what is here.
  [[noreturn]] void mismatch(std::string_view expected, std::string fix = {}) const;
};

/// Expands aliases and `<<` merges. Throws a BadInput Error for bad syntax, a repeated key or a second document.
Node parseDocument(std::string_view text, const std::string& file);

}  // namespace rewarp::port
