#include "cli/contract_text.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "cli/console.h"
#include "cli/proof_text.h"

namespace rewarp::cli {
namespace {

template <typename Range, typename Describe>
std::string joined(const Range& items, const Describe& describe) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + std::string(std::invoke(describe, item));
  return text;
}

std::string listOf(const std::vector<port::Expression>& expressions) {
  return fmt::format("[{}]", joined(expressions, &port::Expression::text));
}

std::string describeTensor(const port::TensorContract& tensor) {
  const port::TensorSpec& declared = tensor.declared;
  const bool unused = tensor.inferred && !tensor.inferred->read && !tensor.inferred->written;
  return fmt::format("{}: {}{}, {}{}", declared.name, declared.dtype ? nameOf(*declared.dtype) : "?",
                     declared.shape ? listOf(*declared.shape) : "[?]", nameOf(declared.access),
                     unused ? " (the kernel never uses it)" : "");
}

std::string describeSync(const port::Behavior& behavior) {
  std::map<std::string, std::set<uint32_t>> lines;
  for (const port::Synchronization& sync : behavior.sync) lines[sync.kind].insert(sync.location.line);
  return joined(lines, [](const auto& kind) {
    return fmt::format("{} (line{} {})", kind.first, kind.second.size() == 1 ? "" : "s", fmt::join(kind.second, ", "));
  });
}

std::string describeIntents(const port::Contract& contract) {
  const auto* proof = std::get_if<port::Proof>(&contract.proof);
  if (proof == nullptr) return row("intent", "unknown: " + cli::describe(std::get<port::NoProof>(contract.proof)));
  std::string text;
  for (const port::Intent& intent : contract.intents) {
    text += row("computes", fmt::format("{}  [{}.{}]", intent.expression, intent.kind, intent.subkind));
  }
  const bool isGeneral = proof->level == intent::Level::AllShapes;
  text += row("proved", fmt::format("for {}, {}", isGeneral ? "all shapes" : "this shape",
                                    describeAgreement(proof->isExact, proof->errorProbability)));
  if (isGeneral) text += row("provided", joined(proof->conditions, std::identity()));
  return text + cli::describe(proof->differences);
}

std::string describePath(const std::string& path) {
  static const std::map<std::string, std::string_view> kMeanings{
      {"rule", "its plan may replace it in any launch that passes the guard"},
      {"template", "its plan may replace it in this launch"},
      {"llm_plan", "it runs thread for thread"},
      {"human", "it cannot run as it stands"}};
  return fmt::format("{}: {}", path, kMeanings.at(path));
}

}  // namespace

std::string describe(const port::Contract& contract) {
  const port::Behavior& behavior = contract.behavior;
  std::string text = fmt::format("{} in {}\n", contract.entry, contract.sourceFiles.front());
  text += describeIntents(contract);
  if (contract.launch.isComplete()) {
    text +=
        row("launch", fmt::format("grid {}, block {}", listOf(contract.launch.grid), listOf(contract.launch.block)));
  }
  for (const port::TensorContract& tensor : contract.tensors) text += row("tensor", describeTensor(tensor));
  text += row("effects", joined(behavior.effects, [](const port::Effect& effect) {
                return fmt::format("{} to {}", effect.operation, effect.target);
              }));
  text += row("sync", describeSync(behavior));
  text += row("features", joined(behavior.features, std::identity()));
  for (const port::Unknown& unknown : contract.unknowns) text += row("unknown", unknown.text);
  for (const port::Rejection& rejection : contract.rejections) text += row("rejected", rejection.feature);
  const port::Confidence& confidence = contract.confidence;
  text += row("confidence",
              fmt::format("{:.2f} ({}): {}", confidence.value, confidence.band, confidence.caps.back().reason));
  return text + row("path", describePath(confidence.recommendedPath));
}

}  // namespace rewarp::cli
