#include "cli/library.h"

#include "cli/grammar/options.h"

namespace rewarp::cli {

void addLibrary(Grammar& grammar) {
  auto& flags = grammar.keep<LibraryFlags>();
  CLI::App& group = grammar.addGroup("library", "Ask whether CANN's operator libraries already have a kernel");
  const auto add = [&](const char* name, const char* summary, const char* example, auto* action) -> CLI::App& {
    CLI::App& command = grammar.addCommand(
        name, summary, example, [&flags, action](Console& console) { return action(flags, console); }, &group);
    grammar.ignore(command.add_option("--session-root", grammar.keep<std::string>()));
    return command;
  };
  const auto addLock = [&](CLI::App& command, const char* name) {
    command.add_option(name, flags.lock, "The lock (default geyi-library.lock)")->option_text("FILE");
  };
  const auto addIndex = [&](CLI::App& command, const char* name) {
    command.add_option(name, flags.index, "The index (default .rewarp/library/index.json)")->option_text("FILE");
  };

  CLI::App& lock = add("lock", "Write a lock for git checkouts, with signatures for common operators",
                       "  rewarp library lock ../ops-nn ../ops-math", lockLibrary);
  lock.add_option("PATH", flags.paths, "A checkout of operators")->required()->option_text("...");
  addLock(lock, "-o,--out,--lock");
  lock.add_flag("--force", flags.force, "Replace a lock that exists");

  CLI::App& index =
      add("index", "Check a lock's sources, and index their operators", "  rewarp library index", indexLibrary);
  addLock(index, "--lock");
  addIndex(index, "-o,--out");

  CLI::App& search = add("search", "Find an operator by its exact name or alias",
                         "  rewarp library search --op rms_norm", searchLibrary);
  search.add_option("--op", flags.op, "Case and punctuation do not count")->required()->option_text("NAME");

  CLI::App& recall = add("recall", "Find the operators that compute what a kernel is proved to",
                         "  rewarp library recall norm.cu --spec spec.yaml --npu-arch dav-2201", recallFromLibrary);
  addSource(recall, flags.source, true);
  recall
      .add_option("--npu-arch", flags.architecture, "dav-2201 (A2 and A3) or dav-3510 (the 950); any chip by default")
      ->option_text("dav-NNNN");
  addProofTime(recall, flags.proofSeconds);
  for (CLI::App* command : {&search, &recall}) {
    addLock(*command, "--lock");
    addIndex(*command, "--index");
  }
}

}  // namespace rewarp::cli
