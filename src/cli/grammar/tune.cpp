#include "cli/tune.h"

#include "cli/grammar/options.h"

namespace rewarp::cli {

void addTune(Grammar& grammar) {
  auto& flags = grammar.keep<TuneFlags>();
  flags.record.command = grammar.commandLine();
  CLI::App& command =
      grammar.addCommand("tune", "Time verified candidates around the derived parameters, and keep the best",
                         "  rewarp tune softmax.cu --spec spec.yaml\n"
                         "  rewarp tune softmax.cu --spec spec.yaml --search-space exhaustive --no-substitute",
                         [&flags](Console& console) { return tune(flags, console); });
  addLaunch(grammar, command, flags);
  addBudget(command, flags.budget);
  command.add_flag("--no-edge-cases", flags.noEdgeCases, "Do not try small values of the symbols in shapes");
  command.add_option("--search-space", flags.searchSpace, "small (default), or exhaustive")
      ->check(CLI::IsMember({"small", "exhaustive"}))
      ->option_text("NAME");
}

}  // namespace rewarp::cli
