#include "port/contract/contract.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/text.h"
#include "support/hash.h"

namespace rewarp::port {
namespace {

void add(Hasher& hasher, const std::vector<Expression>& expressions) {
  for (const Expression& expression : expressions) hasher.add(expression.text());
  hasher.add(";");
}

void add(Hasher& hasher, const std::vector<Node>& arguments) {
  for (const Node& argument : arguments) add(hasher.add(argument.name).add(argument.text), argument.items);
  hasher.add(";");
}

std::string hashOf(const Spec& spec, std::string_view kernel) {
  Hasher hasher;
  hasher.add(kernel).add(spec.launch.sharedMemory ? spec.launch.sharedMemory->text() : "");
  add(hasher, spec.launch.grid);
  add(hasher, spec.launch.block);
  add(hasher, spec.arguments);
  for (const Symbol& symbol : spec.symbols)
    hasher.add(symbol.name).add(symbol.definition ? symbol.definition->text() : "");
  for (const TensorSpec& tensor : spec.tensors) {
    hasher.add(tensor.name).add(tensor.dtype ? nameOf(*tensor.dtype) : "").add(nameOf(tensor.access));
    hasher.add(tensor.aliasGroup);
    if (tensor.shape) add(hasher, *tensor.shape);
    if (tensor.stride) add(hasher, *tensor.stride);
  }
  for (const Assumption& assumption : spec.assumptions) hasher.add(assumption.text);
  return hasher.digest();
}

Confidence rank(const Contract& contract, bool isBlackBox) {
  Confidence confidence;
  const auto cap = [&](bool applies, const char* id, double value, const char* reason) {
    if (!applies) return;
    confidence.caps.push_back({id, value, reason});
    confidence.value = std::min(confidence.value, value);
  };
  const auto anyTensor = [&](auto test) {
    return std::ranges::any_of(contract.tensors, test, &TensorContract::declared);
  };

  const auto* proof = std::get_if<Proof>(&contract.proof);
  confidence.value = 1;
  cap(true, "ceiling", 0.99, "no analysis is taken as certain");
  cap(proof == nullptr, "no_intent", 0.70, "nothing is proved of what the kernel computes");
  cap(!contract.launch.isComplete(), "no_launch", 0.70, "the spec does not give the grid and the block");
  cap(anyTensor([](const TensorSpec& tensor) { return !tensor.dtype; }), "no_dtype", 0.60, "a tensor has no dtype");
  cap(anyTensor([](const TensorSpec& tensor) { return !tensor.shape; }), "no_shape", 0.55, "a tensor has no shape");
  cap(isBlackBox, "black_box", 0.40, "the kernel has no source");
  cap(std::ranges::any_of(contract.rejections, &Rejection::hard), "hard_rejection", 0.10,
      "the kernel uses something that rewarp cannot run");

  const double value = confidence.value;
  confidence.band = value >= 0.95   ? "certain"
                    : value >= 0.75 ? "high"
                    : value >= 0.5  ? "medium"
                    : value >= 0.2  ? "low"
                                    : "rejected";
  confidence.recommendedPath = !contract.rejections.empty() || !contract.unknowns.empty() ? "human"
                               : proof == nullptr                                         ? "llm_plan"
                               : proof->level == intent::Level::AllShapes                 ? "rule"
                                                                                          : "template";
  return confidence;
}

Contract describeSpec(const Spec& spec) {
  Contract contract{
      .entry = spec.source.entry, .launch = spec.launch, .intents = {{}}, .assumptions = spec.assumptions};
  for (const std::filesystem::path& file : spec.source.files) contract.sourceFiles.push_back(file);
  for (const TensorSpec& tensor : spec.tensors) {
    contract.tensors.push_back({tensor});
    if (tensor.access != Access::Write) contract.intents.front().inputs.push_back(tensor.name);
    if (tensor.isOutput()) contract.intents.front().outputs.push_back(tensor.name);
  }
  return contract;
}

void addTheorem(Contract& contract, const Binding& binding, const intent::Theorem& theorem) {
  contract.intents = describeIntents(binding, theorem.plan);
  Proof& proof = contract.proof.emplace<Proof>(describeProof(binding, theorem));
  std::vector<Evidence>& evidence = contract.behavior.evidence;
  for (const auto& [claim, location] : theorem.evidence) {
    proof.evidence.push_back(fmt::format("e{}", evidence.size() + 1));
    evidence.push_back({proof.evidence.back(), "intent", claim, binding.program().resolve(location)});
  }
}

}  // namespace

Contract describe(const Binding& binding, const intent::Recognition& recognition) {
  const ir::Kernel& kernel = binding.kernel();
  Contract contract = describeSpec(binding.spec());
  contract.entry = kernel.name;
  contract.behavior = analyzeBehavior(binding);
  for (const Diagnostic& missing : binding.missing()) {
    contract.unknowns.push_back({missing.code, missing.message, "the kernel cannot be launched", missing.suggestedFix});
  }
  for (const ir::Rejection& rejection : kernel.rejections) {
    contract.rejections.push_back({rejection.feature, rejection.reason, true, rejection.suggestion,
                                   binding.program().resolve(rejection.location)});
  }
  // The body of a rejected kernel is incomplete.
  if (kernel.rejections.empty()) {
    const Accesses accesses(kernel);
    for (size_t i = 0; i < contract.tensors.size(); ++i) contract.tensors[i].inferred = accesses.usageOf(binding, i);
  }
  if (const auto* obstacle = std::get_if<intent::Obstacle>(&recognition)) {
    contract.proof = locate(binding.program(), *obstacle);
  } else if (const auto& theorem = std::get<intent::Theorem>(recognition); theorem.plan.outputs.empty()) {
    contract.proof = NoProof{"the launch stores nothing", binding.program().resolve(kernel.location)};
  } else {
    addTheorem(contract, binding, theorem);
  }
  contract.confidence = rank(contract, false);
  contract.hash = hashOf(binding.spec(), kernel.name + ir::print(binding.program(), {.locations = false}));
  return contract;
}

Contract describeBlackBox(const Spec& spec) {
  Contract contract = describeSpec(spec);
  contract.rejections.push_back({"black_box",
                                 "the spec says that the kernel exists only in compiled form",
                                 false,
                                 "give its CUDA source, and remove `black_box`",
                                 {spec.path}});
  contract.proof = NoProof{"the kernel has no source"};
  contract.confidence = rank(contract, true);
  contract.hash = hashOf(spec, spec.source.entry);
  return contract;
}

std::vector<Diagnostic> diagnoseRejections(const Contract& contract, Severity severity) {
  std::vector<Diagnostic> diagnostics;
  diagnostics.reserve(contract.rejections.size());
  for (const Rejection& rejection : contract.rejections) {
    diagnostics.push_back({.severity = severity,
                           .code = "unsupported_construct",
                           .message = rejection.reason,
                           .location = rejection.location,
                           .label = rejection.feature,
                           .suggestedFix = rejection.suggestion});
  }
  return diagnostics;
}

Plan makePlan(const Contract& contract, const Spec& spec, std::string_view backend) {
  Plan plan{contract.hash, "thread_for_thread", std::string(backend), spec.launch.evaluate(spec.values())};
  for (const Assumption& assumption : contract.assumptions) plan.requiredAssumptions.push_back(assumption.id);
  return plan;
}

}  // namespace rewarp::port
