#include "port/operators/lock.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "intent/plan/text.h"
#include "port/operators/digest.h"
#include "port/spec/node_values.h"
#include "port/spec/number.h"
#include "support/files.h"
#include "support/installation.h"

namespace rewarp::port::operators {
namespace {

namespace fs = std::filesystem;

const Node& required(const Node& map, std::string_view key) {
  const Node* node = given(map, key);
  if (node == nullptr) map.origin.fail("bad_lock", fmt::format("`{}` is missing", key));
  return *node;
}

std::string textAt(const Node& map, std::string_view key) { return given(map, key) ? textOf(*map.find(key)) : ""; }

std::vector<Node> listAt(const Node& map, std::string_view key) {
  return given(map, key) ? listOf(*map.find(key)) : std::vector<Node>();
}

Strings textsAt(const Node& map, std::string_view key) {
  Strings texts;
  for (const Node& item : listAt(map, key)) texts.push_back(textOf(item));
  return texts;
}

int64_t countOf(const Node& node) {
  const std::optional<int64_t> count = toInteger(parseNumber(textOf(node, "a whole number")).value_or(-1));
  if (count.value_or(-1) < 0) node.mismatch("a whole number");
  return *count;
}

std::string digitsOf(const Node& node, std::initializer_list<size_t> sizes, std::string_view expected) {
  std::string digits = textOf(node, expected);
  if (digits.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos ||
      std::ranges::count(sizes, digits.size()) == 0) {
    node.mismatch(expected, "`rewarp library lock` writes it");
  }
  return normalizeName(digits);
}

std::string innerPath(const Node& node) {
  const fs::path path = textOf(node, "a path");
  if (path.empty()) node.mismatch("a path");
  if (path.is_absolute() || std::ranges::count(path, "..") != 0) {
    node.origin.fail("path_outside_source", fmt::format("'{}' reaches outside its source", node.text),
                     "give it from the source's folder, without `..`");
  }
  std::string normal = path.lexically_normal();
  if (normal.ends_with('/')) normal.pop_back();
  return normal;
}

intent::TilePlan formulaOf(const Node& node, const Signature& signature) {
  std::string header;
  for (const Signature::Tensor& input : signature.inputs) header += input.name + ": f32, ";
  for (const std::string& parameter : signature.parameters) header += parameter + ": f32, ";
  intent::TilePlan plan;
  try {
    plan = intent::parsePlan(fmt::format("plan({}result: f32*) result[0] = {}", header, textOf(node, "a formula")));
  } catch (const Error& error) {
    node.origin.fail("bad_lock", fmt::format("this is no formula of the inputs and parameters: {}", error.what()));
  }
  using Kind = intent::TilePlan::Node::Kind;
  const auto usesMemory = [](const auto& step) { return step.kind == Kind::Load || step.kind == Kind::Reduce; };
  if (plan.parameters.size() != signature.inputs.size() + signature.parameters.size() + 1 ||
      std::ranges::any_of(plan.nodes, usesMemory)) {
    node.mismatch("a formula of single elements");
  }
  return plan;
}

class Reader {
 public:
  std::vector<Diagnostic> warnings;

  Source source(const Node& node, const fs::path& folder) {
    checkKeys(node, {"id", "kind", "path", "revision", "license", "license_file", "checksum"}, warnings);
    if (const Node* kind = given(node, "kind")) choose(*kind, "a kind of source", {"local_git"});
    const Node& checksum = required(node, "checksum");
    checkKeys(checksum, {"algorithm", "file", "value"}, warnings);
    if (const Node* algorithm = given(checksum, "algorithm")) choose(*algorithm, "an algorithm", {"sha256", "SHA256"});
    const std::string licenseFile = given(node, "license_file") ? innerPath(*node.find("license_file")) : "LICENSE";
    return {textOf(required(node, "id")),
            folder / textOf(required(node, "path"), "a path"),
            digitsOf(required(node, "revision"), {kSha1Digits, kSha256Digits}, "a commit's full hash"),
            textOf(required(node, "license")),
            licenseFile,
            given(checksum, "file") ? innerPath(*checksum.find("file")) : licenseFile,
            digitsOf(required(checksum, "value"), {kSha256Digits}, "64 hexadecimal digits"),
            node};
  }

  HotEntry entry(const Node& node) {
    checkKeys(node, {"op", "aliases", "family", "source", "paths", "rank", "contract_signature"}, warnings);
    HotEntry entry{textOf(required(node, "op")), textsAt(node, "aliases"), textAt(node, "family"),
                   textAt(node, "source")};
    for (const Node& path : listOf(required(node, "paths"))) entry.paths.push_back(innerPath(path));
    if (entry.paths.empty()) node.find("paths")->mismatch("at least one path");
    if (const Node* rank = given(node, "rank")) entry.rank = countOf(*rank);
    for (const Node& item : listAt(node, "contract_signature")) entry.signatures.push_back(signature(item));
    entry.node = node;
    return entry;
  }

 private:
  std::vector<Signature::Tensor> tensors(const Node& signature, std::string_view key) {
    std::vector<Signature::Tensor> all;
    for (const Node& node : listAt(signature, key)) {
      checkKeys(node, {"name", "rank", "dtypes", "access", "absent"}, warnings);
      Signature::Tensor& tensor = all.emplace_back(
          Signature::Tensor{textOf(required(node, "name")), {}, textsAt(node, "dtypes"), textAt(node, "absent")});
      for (const Node& rank : listAt(node, "rank")) tensor.ranks.push_back(countOf(rank));
      for (std::string& dtype : tensor.dtypes) {
        if (const std::optional<DataType> known = parseDataType(dtype)) dtype = nameOf(*known);
      }
    }
    return all;
  }

  Signature signature(const Node& node) {
    checkKeys(node, {"intent", "inputs", "outputs", "set", "note"}, warnings);
    const Node& intent = required(node, "intent");
    checkKeys(intent, {"kind", "subkind", "aliases", "formulas", "parameters"}, warnings);
    Signature signature{.kind = textOf(required(intent, "kind")),
                        .subkinds = textsAt(intent, "aliases"),
                        .parameters = textsAt(intent, "parameters"),
                        .inputs = tensors(node, "inputs"),
                        .outputs = tensors(node, "outputs"),
                        .note = textAt(node, "note")};
    if (given(intent, "subkind")) signature.subkinds.push_back(textAt(intent, "subkind"));
    std::erase_if(signature.subkinds, [](const std::string& name) { return name == "fused" || name == "unknown"; });
    for (const Node& formula : listAt(intent, "formulas")) signature.formulas.push_back(formulaOf(formula, signature));
    if (signature.parameters.size() > 2) intent.find("parameters")->mismatch("at most two parameters");
    if (signature.subkinds.empty() && signature.formulas.empty()) {
      warnings.push_back(intent.origin.diagnostic("unmatchable_signature",
                                                  "this names no one operator, so it never matches",
                                                  "give a subkind other than `fused`, or `formulas`"));
      warnings.back().severity = Severity::Warning;
    }
    if (const Node* settings = given(node, "set")) {
      for (const Node& setting : entriesOf(*settings, "a map of names to values")) {
        signature.settings.emplace_back(setting.name, textOf(setting, "a value, in quotes if it is a list"));
      }
    }
    return signature;
  }
};

void readLock(const Node& root, Lock& lock) {
  Reader reader;
  if (root.kind != Node::Kind::Map) root.mismatch("a lock, which is a map with keys such as `sources`");
  checkKeys(root, {"version", "allowed_licenses", "sources", "hotset"}, reader.warnings);
  if (const Node* version = given(root, "version"); version && parseNumber(textOf(*version, "1")) != 1) {
    version->mismatch("1, the only version there is");
  }
  required(root, "allowed_licenses");
  lock.allowedLicenses = textsAt(root, "allowed_licenses");
  for (const Node& node : listOf(required(root, "sources"))) {
    Source source = reader.source(node, lock.path.parent_path());
    if (std::ranges::count(lock.sources, source.id, &Source::id) != 0) {
      source.originOf("id").fail("bad_lock", fmt::format("two sources are called `{}`", source.id));
    }
    lock.sources.push_back(std::move(source));
  }
  if (lock.sources.empty()) root.find("sources")->mismatch("at least one source");
  Names ids;
  for (const Source& source : lock.sources) ids.push_back(source.id);
  for (const Node& node : listAt(root, "hotset")) {
    lock.hotset.push_back(reader.entry(node));
    choose(required(node, "source"), "the id of a source", ids);
  }
  lock.warnings = std::move(reader.warnings);
}

}  // namespace

Lock loadLock(const fs::path& path) {
  const std::string text = readTextFile(path);
  Lock lock{path, sha256Of(text)};
  try {
    readLock(parseDocument(text, path), lock);
  } catch (const Error& error) {
    Diagnostic diagnostic = error.diagnostics().front();
    if (diagnostic.code == "bad_spec") diagnostic.code = "bad_lock";
    throw Error(error.failure(), diagnostic);
  }
  return lock;
}

std::vector<HotEntry> builtinHotset() {
  const fs::path path = installation::prefix() / "share/rewarp/hotset.yaml";
  Reader reader;
  std::vector<HotEntry> entries;
  for (const Node& node : listOf(parseDocument(readTextFile(path), path))) entries.push_back(reader.entry(node));
  if (!reader.warnings.empty()) internalError("the built-in hotset: " + reader.warnings.front().message);
  return entries;
}

std::string normalizeName(std::string_view name) {
  constexpr unsigned char kLastAscii = 127;
  std::string normal;
  for (const unsigned char c : name) {
    if (std::isalnum(c) != 0 || c > kLastAscii) normal += static_cast<char>(std::tolower(c));
  }
  return normal;
}

}  // namespace rewarp::port::operators
