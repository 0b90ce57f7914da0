#pragma once

#include "port/spec/document.h"

/// Reads the values of a YAML file that a user wrote. Each throws a BadInput Error at a node of the wrong sort.
namespace rewarp::port {

using Names = std::vector<std::string_view>;

/// A key with nothing after it counts as left out.
const Node* given(const Node& map, std::string_view key);

const std::string& textOf(const Node& node, std::string_view expected = "text");

/// One value stands for a list of it.
std::vector<Node> listOf(const Node& node);

const std::vector<Node>& entriesOf(const Node& node, std::string_view expected);

/// Which of `choices` it is.
size_t choose(const Node& node, std::string_view what, const Names& choices);

bool flagOf(const Node& node);

/// Warns of each key of a map that is not among `keys`.
void checkKeys(const Node& node, const Names& keys, std::vector<Diagnostic>& warnings);

/// As a YAML scalar that means only this text.
std::string quote(std::string_view text);

}  // namespace rewarp::port
