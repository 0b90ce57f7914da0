#include "cli/operator_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/console.h"

namespace rewarp::cli {
namespace {

namespace operators = port::operators;
using operators::Candidate;
using operators::Index;
using operators::Operator;
using operators::Strings;

constexpr size_t kMostShown = 12;

std::string describeVariant(const operators::Variant& variant) {
  Strings names;
  for (const operators::Operand& operand : variant.operands) {
    names.push_back(
        fmt::format("{}{}{}", operand.isOutput ? "out " : "", operand.name, operand.presence == "optional" ? "?" : ""));
  }
  std::string text = row("chips", joined(variant.chips)) + row("operands", joined(names));
  Strings lines;
  for (const operators::Combination& combination : variant.combinations) {
    Strings types = combination.dtypes;
    for (size_t i = 0; i < types.size(); ++i)
      types[i] += combination.formats[i] == "ND" ? "" : "/" + combination.formats[i];
    lines.push_back(joined(types));
  }
  for (size_t i = 0; i < std::min(lines.size(), kMostShown); ++i) text += row(i == 0 ? "types" : "", lines[i]);
  if (lines.size() > kMostShown)
    text += row("", fmt::format("and {} more, which --json lists", lines.size() - kMostShown));
  return text;
}

}  // namespace

std::string joined(const Strings& items) { return fmt::format("{}", fmt::join(items, ", ")); }

std::string describePlace(const Index& index, const Operator& op) {
  const operators::Source& source = index.sourceOf(op);
  Strings paths;
  for (const std::string& path : op.paths) paths.push_back((source.folder / path).lexically_normal());
  return row("path", joined(paths)) + row("revision", fmt::format("{} of {}", source.revision, source.id)) +
         row("licence", source.license + (op.licenses.empty() ? "" : "; some files are under " + joined(op.licenses)));
}

std::string describe(const Index& index, const operators::Found& found) {
  const Operator& op = *found.op;
  const operators::Source& source = index.sourceOf(op);
  std::string text =
      op.name + (found.matchType == "exact" ? "" : fmt::format(" (by its {} {})", found.matchType, found.name));
  text +=
      "\n" + describePlace(index, op) + row("checksum", fmt::format("{} of {}", source.checksum, source.checksumFile));
  text += row("files", op.hash) + row("aliases", joined(op.aliases)) + row("interfaces", joined(op.interfaces));
  if (op.hot) {
    for (const operators::Signature& signature : index.entryOf(op)->signatures) {
      text += row("signature", fmt::format("{}: {}", signature.kind,
                                           signature.subkinds.empty() ? "by formula" : joined(signature.subkinds)));
    }
  }
  for (const operators::Definition& definition : op.definitions) {
    text += row(definition.isForAiCpu ? "AI CPU" : "AI Core", definition.file);
    Strings attributes;
    for (const operators::Attribute& attribute : definition.attributes) {
      attributes.push_back(attribute.name + (attribute.defaultValue ? " = " + *attribute.defaultValue : ""));
    }
    text += row("attributes", joined(attributes));
    for (const operators::Variant& variant : definition.variants) text += describeVariant(variant);
  }
  for (const auto& [file, reason] : op.unreadable) text += row("unreadable", fmt::format("{}: {}", file, reason));
  return text;
}

std::string callOf(const Candidate& match) {
  Strings arguments;
  for (const auto& [name, value] : match.arguments) arguments.push_back(fmt::format("{} = {}", name, value));
  return fmt::format("{}({})", match.op->name, joined(arguments));
}

}  // namespace rewarp::cli
