#include "cli/grammar/options.h"

namespace rewarp::cli {

namespace {

/// Follows the command's --plan.
CLI::Option* addPlanner(CLI::App& command, PlannerFlags& flags) {
  CLI::Option* allow =
      command.add_flag("--allow-llm-plan", flags.isAllowed, "Ask a provider for a plan, if rewarp has none of its own")
          ->excludes("--plan");
  command.add_option("--llm-provider", flags.provider, "offline (default; a search), openai-compatible or deepseek")
      ->check(CLI::IsMember({"offline", "mock", "openai-compatible", "deepseek"}))
      ->option_text("NAME");
  command.add_option("--llm-model", flags.model, "In place of the provider's default")->option_text("NAME");
  command.add_option("--llm-base-url", flags.url, "The whole URL of its chat completions")->option_text("URL");
  command.add_option("--llm-timeout", flags.timeout, "Give up a request after this long (default 120)")
      ->check(atLeast(1e-3, "a positive number of seconds"))
      ->option_text("SECONDS");
  return allow;
}

}  // namespace

void addInfo(Grammar& grammar) {
  auto& flags = grammar.keep<InfoFlags>();
  flags.record.command = grammar.commandLine();
  CLI::App& command =
      grammar.addCommand("info", "Show a kernel's contract; without a spec, list the kernels and print one",
                         "  rewarp info softmax.cu > spec.yaml\n"
                         "  rewarp info softmax.cu --spec spec.yaml --json",
                         [&flags](Console& console) { return info(flags, console); });
  addSource(command, flags.source, false);
  addProofTime(command, flags.proofSeconds);
  command.add_flag("--show-plan", flags.showPlan, "Also print the plan that is proved")->needs("--spec");
  command.add_option("--plan", flags.plan, "Prove or refute this plan, in place of rewarp's own")
      ->needs("--spec")
      ->option_text("FILE");
  addPlanner(command, flags.planner)->needs("--spec");
  addSession(command, flags.record);
}

void addRun(Grammar& grammar) {
  auto& flags = grammar.keep<RunFlags>();
  flags.record.command = grammar.commandLine();
  CLI::App& command =
      grammar.addCommand("run", "Compile a kernel, run it, and verify it against the reference interpreter",
                         "  rewarp run softmax.cu --spec spec.yaml\n"
                         "  rewarp run softmax.cu --spec spec.yaml --set rows=8 --input x=x.npy --output y=y.npy\n"
                         "  rewarp run old_reduce.cu --spec spec.yaml --allow data_race",
                         [&flags](Console& console) { return run(flags, console); });
  addLaunch(command, flags);
  addVerification(command, flags);
  command.add_option("--plan", flags.plan, "For ascendc and tilelang: check this plan, and port it")
      ->option_text("FILE");
  command.add_flag("--allow-tested-plan", flags.allowTestedPlan, "Port a plan that runs agree with, but has no proof");
  addPlanner(command, flags.planner);
}

void addBench(Grammar& grammar) {
  auto& flags = grammar.keep<BenchFlags>();
  flags.record.command = grammar.commandLine();
  CLI::App& command = grammar.addCommand("bench", "Time warm launches of a kernel, beside this machine's limits",
                                         "  rewarp bench softmax.cu --spec spec.yaml --set rows=4096 --explain\n"
                                         "  REWARP_THREADS=1 rewarp bench softmax.cu --spec spec.yaml --repeat 50",
                                         [&flags](Console& console) { return bench(flags, console); });
  addLaunch(command, flags);
  grammar.ignore(addOptLevel(command, grammar.keep<std::string>()));
  command.add_option("--repeat", flags.repeat, "Time N launches (default: a second's worth)")
      ->check(atLeast(1, "a positive whole number"))
      ->option_text("N");
  command.add_flag("--explain", flags.explain, "Say by source line what was vectorised, and what was not");
  command.add_flag("--remeasure", flags.remeasure, "Measure the machine's limits again, and keep the new ones");
}

void addEquiv(Grammar& grammar) {
  auto& flags = grammar.keep<EquivFlags>();
  CLI::App& command =
      grammar.addCommand("equiv", "Prove, refute or test that two kernels compute the same thing",
                         "  rewarp equiv naive.cu tiled.cu --spec naive.yaml --spec-b tiled.yaml\n"
                         "  rewarp equiv gemm.cu gemm.cu --spec spec.yaml --entry naive --entry-b tiled",
                         [&flags](Console& console) { return equiv(flags, console); });
  addSource(command, flags.first, true);
  command.add_option("SOURCE_B", flags.secondSource, "The second kernel's source")->required()->option_text(" ");
  command.add_option("--spec-b", flags.secondSpec, "Its spec (default: the first's)")->option_text("FILE");
  command.add_option("--entry-b", flags.secondEntry, "Its entry, in place of that spec's")->option_text("NAME");
  addProofTime(command, flags.proofSeconds);
  addSeed(command, flags.seed);
  addBudget(command, flags.budget);
  addAllowed(command, flags.allowed);
  command
      .add_option("--out", flags.out, "Where an input that tells them apart goes (default .rewarp/counterexamples/ID)")
      ->option_text("DIR");
}

}  // namespace rewarp::cli
