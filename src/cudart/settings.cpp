#include "cudart/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "backend/catalog/catalog.h"
#include "interpreter/interpreter.h"
#include "runtime/substitution.h"
#include "support/environment.h"
#include "support/variables.h"

namespace rewarp::cudart {
namespace {

std::vector<std::string> allowedFaults() {
  std::string list = environmentVariable("REWARP_ALLOW").value_or("");
  std::ranges::replace(list, ',', ' ');
  std::istringstream words(list);
  std::vector<std::string> codes;
  for (std::string code; words >> code; codes.push_back(code)) {
    if (std::ranges::count(interpreter::faultCodes(), code) != 0) continue;
    std::string fix = "choose from:";
    for (const std::string_view known : interpreter::faultCodes()) fix += fmt::format(" {}", known);
    throw Error(Failure::BadInput,
                Diagnostic{.code = "bad_environment",
                           .message = fmt::format("REWARP_ALLOW lists '{}', which is not the code of a fault", code),
                           .suggestedFix = fix});
  }
  return codes;
}

Settings readSettings() {
  if (const std::string check = environmentVariable("REWARP_CHECK").value_or("0"); check != "0" && check != "1") {
    refuseVariable("REWARP_CHECK", "0 or 1", "set it to 1 to look for faults");
  }
  const std::string backend = isChecking() ? "reference" : environmentVariable("REWARP_BACKEND").value_or("cpu");
  Settings read{.backend = &catalog::find(backend), .options = {.allowedFaults = allowedFaults()}};
  read.marksUnwritten = isChecking() && std::ranges::count(read.options.allowedFaults, "uninitialized_read") == 0;
  read.launchesBlock = environmentVariable("CUDA_LAUNCH_BLOCKING") == "1";
  read.notes = environmentVariable("REWARP_NOTES_DIR").value_or("");
  read.savedLaunches = environmentVariable("REWARP_LAUNCHES_DIR").value_or("");
  // A saved launch is held to the interpreter's order of summation.
  read.options.substitute =
      runtime::substituteFromEnvironment(runtime::Substitute::WhenItPays, read.savedLaunches.empty());
  return read;
}

}  // namespace

bool isChecking() {
  static const bool checking = environmentVariable("REWARP_CHECK").value_or("0") != "0";
  return checking;
}

const Settings& settings() {
  static const Settings read = readSettings();
  return read;
}

}  // namespace rewarp::cudart
