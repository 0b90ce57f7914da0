#include "cli/grammar/options.h"

namespace rewarp::cli {

void addShape(Grammar& grammar) {
  [[maybe_unused]] CLI::App& group =
      grammar.addGroup("shape", "Measure a machine, and derive a kernel's parameters from it");
  addEnergy(grammar, group);
}

}  // namespace rewarp::cli
