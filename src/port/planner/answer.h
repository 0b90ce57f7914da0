#pragma once

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "intent/plan/plan.h"
#include "port/planner/search/search.h"

/// The one JSON object that a provider answers with.
namespace rewarp::port::planner {

/// Its texts are the provider's own, and are not yet fit to be shown.
struct NoPlan {
  std::string question;
  std::vector<std::string> risks;
};

using Answer = std::variant<intent::TilePlan, NoPlan>;

/// The first line of a plan for the spec's launch, which must be whole.
std::string headerOf(const Binding& binding);

/// Throws a BadInput Error: `llm_bad_reply` for what is off the schema, and `invalid_plan` for a plan that is
/// ill-formed. Its message may have any of the answer's text.
Answer readAnswer(std::string_view text, const Binding& binding);

std::string writeAnswer(const Draft& draft);

/// A plan in its text form, or as an answer. Throws a BadInput Error.
intent::TilePlan readPlanFile(const std::filesystem::path& path, const Binding& binding);

}  // namespace rewarp::port::planner
