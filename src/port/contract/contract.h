#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "port/contract/accesses.h"
#include "port/contract/behavior.h"
#include "port/contract/intents.h"
#include "port/spec/binding.h"

namespace rewarp::port {

struct TensorContract {
  TensorSpec declared;
  /// What the kernel may do to it; none where the analysis cannot tell.
  std::optional<Usage> inferred;
};

/// A fact that the spec leaves out.
struct Unknown {
  std::string id;
  std::string text;
  std::string impact;
  std::string suggestedResolution;
};

struct Rejection {
  std::string feature;
  std::string reason;
  bool hard = true;
  std::string suggestion;
  SourceLocation location;
};

/// A ranking, not a probability: the lowest of the caps that apply.
struct Confidence {
  struct Cap {
    std::string id;
    double cap;
    std::string reason;
  };

  std::vector<Cap> caps;
  double value = 0;
  std::string band;
  std::string recommendedPath;
};

/// What is known of a kernel and its launch, and what is not.
struct Contract {
  std::string entry;
  std::vector<std::string> sourceFiles;
  std::vector<TensorContract> tensors;
  LaunchSpec launch;
  std::vector<Intent> intents;  ///< Without a proof, one that is unknown.
  std::variant<NoProof, Proof> proof;
  Behavior behavior;
  std::vector<Assumption> assumptions;
  std::vector<Unknown> unknowns;
  std::vector<Rejection> rejections;
  Confidence confidence;
  /// Covers the kernel's IR and the spec; not file names, comments, layout or what was proved.
  std::string hash;
};

Contract describe(const Binding& binding, const intent::Recognition& recognition);

/// The contract of a spec whose kernel has no source.
Contract describeBlackBox(const Spec& spec);

/// One for each rejection, at its line.
std::vector<Diagnostic> diagnoseRejections(const Contract& contract, Severity severity);

/// How a contract's kernel reaches a back end.
struct Plan {
  std::string contractHash;
  std::string strategy;
  std::string backend;
  Geometry geometry;
  std::vector<std::string> requiredAssumptions;
};

/// The spec must be complete.
Plan makePlan(const Contract& contract, const Spec& spec, std::string_view backend);

}  // namespace rewarp::port
