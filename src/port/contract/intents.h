#pragma once

#include <string>
#include <vector>

#include "intent/plan/theorem.h"
#include "port/spec/binding.h"

/// A theorem or an obstacle in a user's terms: the spec's names, and places in files.
namespace rewarp::port {

struct AccessPattern {
  std::string tensor;
  Access access = Access::Read;
  std::string index;    ///< In elements, such as "r * cols + c".
  std::string pattern;  ///< contiguous, strided or broadcast.
};

/// The operator that gives one output.
struct Intent {
  std::string kind = "unknown";
  std::string subkind = "unknown";
  std::string expression;
  std::vector<std::string> axes;
  std::vector<std::string> reductionAxes;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<AccessPattern> accessPatterns;
};

/// See intent::Difference.
struct FloatDifference {
  std::string id;
  std::string text;
  SourceLocation location;
  bool changesRange = false;
};

/// See intent::Theorem.
struct Proof {
  intent::Level level = intent::Level::ThisShape;
  std::vector<std::string> conditions;  ///< On sizes and the geometry.
  std::vector<std::string> reaches;     ///< On memory.
  bool isExact = false;
  double errorProbability = 0;
  std::vector<FloatDifference> differences;
  std::string plan;
  std::vector<std::string> evidence;
};

/// See intent::Obstacle.
struct NoProof {
  std::string reason;
  SourceLocation location;
  bool isBudget = false;
};

/// One for each of the outputs of a plan that holds of the spec's own launch.
std::vector<Intent> describeIntents(const Binding& binding, const intent::TilePlan& plan);

/// All but the evidence, whose ids are the contract's.
Proof describeProof(const Binding& binding, const intent::Theorem& theorem);

std::vector<FloatDifference> locate(const ir::Program& program, const std::vector<intent::Difference>& differences);
NoProof locate(const ir::Program& program, const intent::Obstacle& obstacle);

}  // namespace rewarp::port
