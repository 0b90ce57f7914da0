#include "runtime/substitution.h"

#include <fmt/core.h>

#include "support/environment.h"
#include "support/variables.h"

namespace rewarp::runtime {

Substitute substituteFromEnvironment(Substitute usual, bool isDefault) {
  const std::string value = environmentVariable("REWARP_SUBSTITUTE").value_or(isDefault ? "1" : "0");
  if (value == "0") return Substitute::Never;
  if (value == "1") return usual;
  if (value == "always") return Substitute::Always;
  refuseVariable("REWARP_SUBSTITUTE", "0, 1 or always", "set it to 0 to run each kernel's own code");
}

std::string describe(const Substitution& substitution) {
  const auto& [replacement, reason, expression, proof] = substitution;
  if (replacement.empty()) return "not replaced: " + reason;
  return fmt::format("{}, proved for {}, runs as {}: {}", expression,
                     proof == "all_shapes" ? "all shapes" : "this shape", replacement, reason);
}

}  // namespace rewarp::runtime
