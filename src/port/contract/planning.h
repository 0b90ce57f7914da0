#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rewarp::port {

/// One question to a provider of plans.
struct PlannerCall {
  std::string model;  ///< As the reply names it, else as it was asked for.
  /// None where the server does not say.
  std::optional<uint64_t> promptTokens;
  std::optional<uint64_t> completionTokens;
  std::optional<uint64_t> totalTokens;
  unsigned requests = 0;  ///< Over HTTP, with those that were repeated.
  std::string outcome;    ///< "proved", "tested", or the code of a diagnostic.
  std::string detail;
};

/// Where a plan came from that is not the built-in proposers', and how far it is checked. See docs/planner.md.
struct PlanningReport {
  enum class Verdict : uint8_t { None, Tested, Proved };

  std::string provider;  ///< Empty for a plan from a file.
  std::string model;
  std::string endpoint;
  bool isCached = false;
  std::vector<PlannerCall> calls;
  Verdict verdict = Verdict::None;
  std::string plan;
  std::string obstacle;  ///< Why a tested plan has no proof.
  std::vector<std::string> testedOn;
  std::string handOff;
};

}  // namespace rewarp::port
