#include "port/spec/document.h"

#include <fmt/core.h>
#include <yaml-cpp/emitterstyle.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "port/spec/punctuation.h"

namespace rewarp::port {
namespace {

constexpr size_t kMaxDepth = 32;
/// Aliases of aliases grow exponentially.
constexpr size_t kMaxAliasedNodes = 100'000;
/// A value takes some hundreds of bytes once it is parsed.
constexpr size_t kMaxBytes = 1 << 20;

SourceLocation locate(const std::string& file, const YAML::Mark& mark) {
  return {file, static_cast<uint32_t>(mark.line + 1), static_cast<uint32_t>(mark.column + 1)};
}

/// Long text counts as the nodes that would fill its room.
size_t countNodes(const Node& node) {
  size_t count = 1 + (node.name.size() + node.text.size()) / sizeof(Node);
  for (const Node& item : node.items) count += countNodes(item);
  return count;
}

bool hasOpenParenthesis(const Node& node) {
  return std::ranges::count(node.text, '(') > std::ranges::count(node.text, ')');
}

/// Builds the tree from the parser's events.
class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(const std::string& file) : file_(file) { root.origin.location = {file, 1, 1}; }

  Node root;

  void OnDocumentStart(const YAML::Mark&) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(make(Node::Kind::Null, mark), anchor); }

  void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor, const std::string& text) override {
    Node node = make(Node::Kind::Text, mark);
    node.text = text;
    add(std::move(node), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!anchors_.contains(anchor)) fail(mark, "an alias refers to a value that holds it");
    aliasedNodes_ += countNodes(anchors_[anchor]);
    if (aliasedNodes_ > kMaxAliasedNodes)
      fail(mark, fmt::format("the aliases expand to too many values: over {}", kMaxAliasedNodes));
    add(anchors_[anchor], YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(Node::Kind::List, mark, anchor, style);
  }

  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(Node::Kind::Map, mark, anchor, style);
  }

  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Collection {
    Node node;
    YAML::anchor_t anchor;
    bool isFlow;
    std::optional<Node> key;
  };

  Node make(Node::Kind kind, const YAML::Mark& mark) const {
    return {.kind = kind, .origin = {.location = locate(file_, mark)}};
  }

  [[noreturn]] void fail(const YAML::Mark& mark, std::string_view message) const {
    make(Node::Kind::Null, mark).origin.fail("bad_yaml", message);
  }

  void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
    if (open_.size() == kMaxDepth)
      fail(mark, fmt::format("the values are nested too deeply: over {} levels", kMaxDepth));
    open_.push_back({make(kind, mark), anchor, style == YAML::EmitterStyle::Flow});
  }

  void close() {
    Collection last = std::move(open_.back());
    open_.pop_back();
    add(std::move(last.node), last.anchor);
  }

  void add(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (open_.empty()) return setRoot(std::move(node));
    Collection& parent = open_.back();
    std::vector<Node>& items = parent.node.items;
    if (parent.node.kind == Node::Kind::Map && !parent.key) {
      if (node.kind != Node::Kind::Text) node.mismatch("a key");
      parent.key = std::move(node);
    } else if (parent.key) {
      // A block starts on the line after its key, and an empty value anywhere.
      if (node.kind != Node::Kind::Text) node.origin = parent.key->origin;
      node.name = std::move(parent.key->text);
      parent.key.reset();
      items.push_back(std::move(node));
    } else if (parent.isFlow && node.kind == Node::Kind::Text && !items.empty() && hasOpenParenthesis(items.back())) {
      // YAML splits `[ceil_div(n, 256)]` at its comma.
      items.back().text += ", " + node.text;
    } else {
      node.name.clear();
      items.push_back(std::move(node));
    }
  }

  void setRoot(Node node) {
    if (node.kind == Node::Kind::Null) return;
    if (root.kind != Node::Kind::Null) {
      node.origin.fail("bad_yaml", "a second YAML document starts here", "keep one in each file");
    }
    root = std::move(node);
  }

  const std::string& file_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  size_t aliasedNodes_ = 0;
};

/// Replaces a map's `<<` entry by those entries of the maps in it that the map lacks.
void merge(Node& map) {
  const auto entry = std::ranges::find(map.items, "<<", &Node::name);
  if (entry == map.items.end()) return;
  std::vector<Node> sources = entry->kind == Node::Kind::List ? entry->items : std::vector{*entry};
  map.items.erase(entry);
  for (Node& source : sources) {
    if (source.kind != Node::Kind::Map) source.mismatch("a map after `<<`");
    merge(source);
    for (Node& item : source.items) {
      if (map.find(item.name) == nullptr) map.items.push_back(std::move(item));
    }
  }
}

/// Gives everything under `node` its whole key.
void assignKeys(Node& node) {
  const std::string& key = node.origin.key;
  merge(node);
  std::map<std::string_view, const Node*> named;
  for (size_t i = 0; i < node.items.size(); ++i) {
    Node& item = node.items[i];
    if (node.kind == Node::Kind::List) {
      item.origin.key = fmt::format("{}[{}]", key, i);
    } else {
      item.origin.key = key.empty() ? item.name : fmt::format("{}.{}", key, item.name);
      if (const Node* first = named.try_emplace(item.name, &item).first->second; first != &item) {
        item.origin.fail("duplicate_key",
                         fmt::format("it is given twice, first on line {}", first->origin.location.line),
                         "remove one of them");
      }
    }
    assignKeys(item);
  }
}

/// A lone CR is a line break in YAML, though not to yaml-cpp. Text pasted from a web page has no-break spaces.
std::string normalize(std::string_view text) {
  constexpr std::pair<std::string_view, char> kSpellings[] = {{"\r\n", '\n'}, {"\r", '\n'}, {"\u00a0", ' '}};
  std::string result;
  while (!text.empty()) {
    const auto* other =
        std::ranges::find_if(kSpellings, [&](const auto& pair) { return text.starts_with(pair.first); });
    const bool isPlain = other == std::end(kSpellings);
    result += isPlain ? text.front() : other->second;
    text.remove_prefix(isPlain ? 1 : other->first.size());
  }
  return result;
}

std::string fixForSyntax(const std::string& text, const YAML::Mark& mark) {
  if (text.starts_with("```")) return "remove the Markdown fence, ```, from around it";
  std::istringstream lines(text);
  std::string line;
  for (int number = 0; number <= mark.line && std::getline(lines, line); ++number) {
    if (number + 1 < mark.line) continue;
    if (const auto fix = fixForPunctuation(line.substr(0, line.find('#'))))
      return fmt::format("on line {}, {}", number + 1, *fix);
  }
  return "check the brackets, quotes and indentation here and on the line above; indent with spaces";
}

}  // namespace

Node parseDocument(std::string_view text, const std::string& file) {
  if (text.size() > kMaxBytes) {
    Origin{.location = {file}}.fail("bad_yaml", fmt::format("it is larger than the limit of {} MiB", kMaxBytes >> 20),
                                    "give long lists of numbers as tensors, from .npy files");
  }
  TreeBuilder builder(file);
  const std::string normal = normalize(text);
  std::istringstream stream(normal);
  try {
    // The count is fixed because yaml-cpp finds endless empty documents after a stray comma.
    YAML::Parser parser(stream);
    for (int document = 0; document < 3; ++document) parser.HandleNextDocument(builder);
  } catch (const YAML::Exception& error) {
    Origin{.location = locate(file, error.mark)}.fail("bad_yaml", "this is not valid YAML: " + error.msg,
                                                      fixForSyntax(normal, error.mark));
  }
  assignKeys(builder.root);
  return std::move(builder.root);
}

}  // namespace rewarp::port
