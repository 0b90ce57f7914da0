#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "cli/source.h"
#include "port/spec/starter.h"
#include "runtime/rejections.h"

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

std::string describe(const port::Contract& contract) {
  const port::Behavior& behavior = contract.behavior;
  std::string text = fmt::format("{} in {}\n", contract.entry, contract.sourceFiles.front());
  if (contract.launch.isComplete()) {
    text +=
        row("launch", fmt::format("grid {}, block {}", listOf(contract.launch.grid), listOf(contract.launch.block)));
  }
  for (const port::TensorContract& tensor : contract.tensors) text += row("tensor", describeTensor(tensor));
  text += row("intent", joined(contract.intents, &port::Intent::kind));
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
  return text + row("path", confidence.recommendedPath == "human"
                                ? "human: it cannot run as it stands"
                                : confidence.recommendedPath + ": it runs thread for thread");
}

/// The listing is in comments, so that the whole output is a spec.
int listKernels(const SourceFlags& flags, Console& console) {
  const runtime::LoadedProgram loaded = compileSource(readSpec(flags, console), console);
  std::string text = fmt::format("# {} in the source\n", counted(loaded.program->kernels.size(), "kernel"));
  port::Json kernels = port::Json::array();
  for (const ir::Kernel& kernel : loaded.program->kernels) {
    port::Json parameters = port::Json::array();
    for (const ir::Parameter& parameter : kernel.parameters) {
      parameters.push_back({{"name", parameter.name}, {"type", parameter.layout.spelling}});
    }
    const std::vector<port::Access> access =
        kernel.rejections.empty() ? port::Accesses(kernel).suggestAccess() : std::vector<port::Access>();
    kernels.push_back({{"name", kernel.name},
                       {"line", kernel.location.line},
                       {"parameters", parameters},
                       {"runnable", kernel.rejections.empty()},
                       {"spec", port::starterSpec(kernel, flags.source, access)}});
    text += fmt::format("#   {}({}), line {}\n", kernel.name,
                        joined(kernel.parameters,
                               [](const ir::Parameter& parameter) {
                                 const std::string& type = parameter.layout.spelling;
                                 return type.empty() ? parameter.name : type + " " + parameter.name;
                               }),
                        kernel.location.line);
    console.add(runtime::diagnoseRejections(*loaded.program, kernel, Severity::Warning));
  }
  for (const std::string& name : loaded.templates) {
    text += fmt::format("# {0} is a template; instantiate it with --entry '{0}<...>'\n", name);
  }
  if (kernels.size() > 1) text += "# This spec is for the first; --entry picks another.\n";
  const port::Json spec = kernels.empty() ? port::Json() : kernels.front()["spec"];
  if (!spec.is_null()) text += spec.get<std::string>();
  return console.finish(text, {{"kernels", kernels}, {"templates", loaded.templates}, {"spec", spec}});
}

}  // namespace

int info(const InfoFlags& flags, Console& console) {
  if (flags.source.spec.empty()) return listKernels(flags.source, console);
  Subject subject = analyze(flags.source, flags.record, console);
  const port::Contract& contract = subject.record.contract;
  console.add(port::diagnoseRejections(contract, Severity::Warning));
  const std::string session = saveRecord(subject.record, flags.record, true, console);
  port::Json body = port::toJson(contract);
  if (!session.empty()) body["session"] = session;
  return console.finish(describe(contract) + row("session", session), body);
}

}  // namespace rewarp::cli
