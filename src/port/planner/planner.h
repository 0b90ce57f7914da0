#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "port/contract/contract.h"
#include "port/contract/planning.h"
#include "port/planner/chat/chat.h"
#include "port/planner/judge.h"

/// Plans from outside the built-in proposers; see docs/planner.md.
namespace rewarp::port::planner {

struct Settings {
  std::string provider;  ///< Empty for the default, as are the next two.
  std::string model;
  std::string url;
  std::chrono::duration<double> timeout{120};
  /// Gets a line that the user must see at once.
  std::function<void(std::string_view)> announce;
};

class Planner {
 public:
  /// Takes every provider's key out of the environment. Throws a BadInput Error for bad settings.
  explicit Planner(const Settings& settings);

  /// A plan for a contract that has none, from the cache or the provider. `report` is kept up to date, also where this
  /// throws. If it does so after an answer, it leaves a file for a person in `handOffs`.
  intent::Theorem plan(const Binding& binding, const Contract& contract, const Checks& checks,
                       const std::filesystem::path& handOffs, PlanningReport& report) const;

 private:
  std::optional<Chat> chat_;  ///< None for the search.
};

/// The same for a person's plan.
intent::Theorem checkPlanFile(const Binding& binding, const std::filesystem::path& path, const Checks& checks,
                              PlanningReport& report);

}  // namespace rewarp::port::planner
