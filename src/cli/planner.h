#pragma once

#include <optional>
#include <string>

#include "cli/commands.h"
#include "port/planner/planner.h"
#include "port/session/session.h"

/// How `info` and `run` use the planner.
namespace rewarp::cli {

/// Call it before any child starts: it takes the providers' keys out of the environment.
port::planner::Planner makePlanner(const PlannerFlags& flags, Console& console);

/// Adds a note for each of the planner's flags that is given.
void noteUnusedFlags(const PlannerFlags& flags, std::string_view reason, Console& console);

/// Asks for a plan for the record's contract, which has none. The contract gets it if it is proved.
intent::Theorem askPlanner(const port::planner::Planner& planner, const port::Binding& binding,
                           const port::planner::Checks& checks, const RecordFlags& flags, port::Record& record);

/// Gives the back end of `run` the plan of --plan, or the planner's if the kernel has no other.
void offerPlan(const RunFlags& flags, const port::planner::Planner& planner, const port::Binding& binding,
               const port::RunOptions& options, port::Record& record, Console& console);

/// Rows on where the plan is from, and how far it is checked.
std::string describePlanning(const port::Record& record);

}  // namespace rewarp::cli
