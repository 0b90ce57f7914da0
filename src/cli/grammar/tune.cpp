#include "cli/tune.h"

#include "cli/grammar/options.h"

namespace rewarp::cli {
namespace {

void addProfiler(CLI::App& command, ProfileFlags& flags) {
  const auto add = [&](const char* name, auto& value, const char* form, const char* help) {
    return command.add_option(name, value, help)->option_text(form)->group("Ascend's profiler");
  };
  port::ProfilerOptions& options = flags.options;
  add("--profile-command", flags.command, "TEXT", "Profile this; with {project} in it, for each candidate");
  command
      .add_flag("--profile-generated", flags.generated, "Profile the candidates' own programs, or fail without an NPU")
      ->excludes("--profile-command")
      ->group("Ascend's profiler");
  add("--kernel-name", options.kernelName, "NAME", "The start of the kernels' names (default: the operator's)");
  add("--msprof-bin", options.program, "FILE", "The profiler (default msprof)");
  add("--profile-timeout", options.timeout, "SECONDS", "For one run of it (default 300)")
      ->check(atLeast(1e-6, "a positive number of seconds"));
  add("--profile-warm-up", options.warmUp, "N", "Its own warm-up launches (default 10)")->check(CLI::Range(0, 500));
  add("--profile-launch-count", options.launchCount, "N", "Calls to time in a run (default 5)")
      ->check(CLI::Range(1, 5000));
  add("--profile-output", flags.output, "DIR", "For the logs (default: profiles, in --out or .rewarp)");
}

}  // namespace

void addTune(Grammar& grammar) {
  auto& flags = grammar.keep<TuneFlags>();
  flags.record.command = grammar.commandLine();
  CLI::App& command =
      grammar.addCommand("tune", "Time verified candidates around the derived parameters, and keep the best",
                         "  rewarp tune softmax.cu --spec spec.yaml\n"
                         "  rewarp tune softmax.cu --spec spec.yaml --search-space exhaustive --no-substitute",
                         [&flags](Console& console) { return tune(flags, console); });
  addLaunch(command, flags);
  addVerification(command, flags);
  addProfiler(command, flags.profile);
  command.add_option("--search-space", flags.searchSpace, "small (default), or exhaustive")
      ->check(CLI::IsMember({"small", "exhaustive"}))
      ->option_text("NAME");
}

}  // namespace rewarp::cli
