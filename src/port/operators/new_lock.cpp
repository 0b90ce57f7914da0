#include "port/operators/new_lock.h"

#include <fmt/format.h>

#include <algorithm>

#include "port/operators/digest.h"
#include "port/operators/license.h"
#include "port/operators/survey.h"
#include "port/spec/node_values.h"

namespace rewarp::port::operators {
namespace {

namespace fs = std::filesystem;

std::string scalar(const std::string& text) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./$-";
  const bool isPlain = !text.empty() && text.find_first_not_of(kPlain) == std::string::npos && text != "-";
  return isPlain && normalizeName(text) != "null" ? text : quote(text);
}

std::string flow(const Node& node) {
  if (node.kind == Node::Kind::Text) return scalar(node.text);
  Strings items;
  for (const Node& item : node.items) items.push_back((item.name.empty() ? "" : item.name + ": ") + flow(item));
  return node.kind == Node::Kind::Map ? fmt::format("{{{}}}", fmt::join(items, ", "))
                                      : fmt::format("[{}]", fmt::join(items, ", "));
}

std::string print(const HotEntry& entry, const std::string& source, size_t rank) {
  std::string text = fmt::format("  - op: {}\n    source: {}\n    rank: {}\n", entry.op, scalar(source), rank);
  for (const Node& field : entry.node.items) {
    if (field.name == "op") continue;
    text += fmt::format("    {}:", field.name);
    if (field.name != "contract_signature") {
      text += " " + flow(field) + "\n";
      continue;
    }
    text += "\n";
    const bool isList = field.kind == Node::Kind::List;
    for (const Node& signature : listOf(field)) {
      for (const Node& part : signature.items) {
        const char* lead = !isList ? "" : &part == signature.items.data() ? "- " : "  ";
        text += fmt::format("      {}{}: {}\n", lead, part.name, flow(part));
      }
    }
  }
  return text;
}

/// Why the entry does not describe this folder's operator; empty if it does.
std::string misfit(const HotEntry& entry, const OperatorFolder& folder) {
  const Definition* definition = findCoreDefinition(folder.definitions, entry.op);
  if (definition == nullptr) return "no definition of it for the AI Core can be read";
  Strings names;
  for (const Signature& signature : entry.signatures) {
    for (const Signature::Tensor& input : signature.inputs) names.push_back(input.name);
    for (const Signature::Tensor& output : signature.outputs) names.push_back(output.name);
    for (const auto& setting : signature.settings) names.push_back(setting.first);
  }
  for (const std::string& name : names) {
    if (std::ranges::count(definition->attributes, name, &Attribute::name) == 0 &&
        std::ranges::count(definition->variants.front().operands, name, &Operand::name) == 0) {
      return fmt::format("this revision's definition has no `{}`", name);
    }
  }
  return {};
}

class Writer {
 public:
  explicit Writer(const fs::path& path) : folder_(fs::weakly_canonical(fs::absolute(path)).parent_path()) {}

  void add(const fs::path& folder) {
    Checkout checkout(folder, {});
    if (!roots_.insert(checkout.root()).second) return;
    std::string id = checkout.root().filename();
    for (int n = 2; std::ranges::count(lock_.sources, id) != 0; ++n) {
      id = fmt::format("{}-{}", checkout.root().filename().string(), n);
    }
    lock_.sources.push_back(id);
    addSource(checkout, id);
    for (const OperatorFolder& found : findOperators(checkout)) {
      for (const auto& entry : contentsOf(checkout, {found.path}).licenses) allow(entry.first);
      for (size_t i = 0; i < builtin_.size(); ++i) {
        if (builtin_[i].paths.front() == found.path) addEntry(i, found, id);
      }
    }
    checkout.requireClean();
  }

  NewLock finish() && {
    Strings licenses;
    for (const std::string& license : lock_.licenses) licenses.push_back(scalar(license));
    lock_.text = fmt::format(
        "version: 1\n# Every licence that was found. Remove one whose terms do not suit you.\nallowed_licenses: [{}]\n"
        "sources:\n{}hotset:{}\n",
        fmt::join(licenses, ", "), sources_, entries_.empty() ? " []" : "");
    for (const auto& [position, text] : entries_) {
      lock_.text += text;
      lock_.hotset.push_back(builtin_[position].op);
    }
    if (entries_.empty())
      warn("the sources have no operator of the built-in hotset, so `recall` needs entries of your own");
    return std::move(lock_);
  }

 private:
  void warn(std::string message) {
    lock_.warnings.push_back(
        {.severity = Severity::Warning, .code = "hotset_incomplete", .message = std::move(message)});
  }

  void allow(const std::string& license) {
    if (std::ranges::count(lock_.licenses, license) == 0) lock_.licenses.push_back(license);
  }

  void addSource(Checkout& checkout, const std::string& id) {
    for (const char* name : {"LICENSE", "LICENSE.txt", "LICENSE.md", "LICENCE", "COPYING"}) {
      const Checkout::File* file = checkout.find(name);
      if (file == nullptr || file->isLink) continue;
      const std::string text = checkout.read(*file);
      const Strings found = licensesIn(text);
      const std::string license = found.empty() ? "LicenseRef-" + id : found.front();
      allow(license);
      sources_ += fmt::format(
          "  - id: {0}\n    kind: local_git\n    path: {1}\n    revision: \"{2}\"\n    license: {3}\n    license_file: "
          "{4}\n"
          "    checksum: {{algorithm: sha256, file: {4}, value: \"{5}\"}}\n",
          scalar(id), scalar(checkout.root().lexically_relative(folder_)), checkout.revision(), scalar(license), name,
          sha256Of(text));
      return;
    }
    Origin{}.fail("missing_path", fmt::format("'{}' has no committed LICENSE", checkout.root().string()),
                  "name the folder that has it, or write the lock by hand with `license_file`");
  }

  void addEntry(size_t position, const OperatorFolder& found, const std::string& id) {
    const HotEntry& entry = builtin_[position];
    if (const std::string reason = misfit(entry, found); !reason.empty()) {
      return warn(fmt::format("`{}` of {} gets no signature: {}", entry.op, id, reason));
    }
    entries_.emplace(position, print(entry, id, position + 1));
  }

  const fs::path folder_;
  const std::vector<HotEntry> builtin_ = builtinHotset();
  NewLock lock_;
  std::set<fs::path> roots_;
  std::string sources_;
  std::multimap<size_t, std::string> entries_;
};

}  // namespace

NewLock makeLock(const Strings& folders, const fs::path& path) {
  Writer writer(path);
  for (const std::string& folder : folders) writer.add(folder);
  return std::move(writer).finish();
}

}  // namespace rewarp::port::operators
