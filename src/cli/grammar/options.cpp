#include "cli/grammar/options.h"

#include <fmt/core.h>

#include "interpreter/interpreter.h"

namespace rewarp::cli {

namespace {

struct BackendOption {
  const char* name;
  const char* form;
  const char* help;
};

constexpr BackendOption kBackendOptions[] = {
    {"device", "N|NAME", "Which of the back end's devices, as `rewarp doctor` lists them"},
    {"ptx-device", "model", "For ptx: read the PTX back and interpret it, with no GPU"},
    {"arch", "sm_NN", "For ptx: the architecture (default: the device's)"},
    {"ptx-precision", "tf32", "For ptx: let the tensor cores round a proved matmul's f32 factors"},
    {"npu-arch", "dav-NNNN", "For ascendc: dav-2201 (A2 and A3, the default) or dav-3510 (the 950)"},
    {"npu-mode", "MODE", "For ascendc with CANN: npu (default), sim or cpu"},
    {"npu-tiling", "LIMITS", "For ascendc: such as tile=512,buffers=1,cores=24; or derived, to ignore `tune`"},
};

}  // namespace

CLI::Validator atLeast(double least, const std::string& expected) {
  return {[=](const std::string& text) {
            double value = 0;
            return CLI::detail::lexical_cast(text, value) && value >= least ? "" : "'" + text + "' is not " + expected;
          },
          ""};
}

CLI::Option* addList(CLI::App& command, const char* name, std::vector<std::string>& list, const char* form,
                     const char* help) {
  return command.add_option(name, list, help)->option_text(form)->allow_extra_args(false);
}

void addSource(CLI::App& command, SourceFlags& flags, bool needsSpec) {
  command.add_option("SOURCE", flags.source, "A .cu or .ptx file, or a Program: .rir text or binary")
      ->required()
      ->option_text(" ");
  command.add_option("--spec", flags.spec, "The launch and the tensors, as YAML")
      ->required(needsSpec)
      ->option_text("FILE");
  command.add_option("--entry", flags.entry, "The kernel, in place of the spec's; it may instantiate a template")
      ->option_text("NAME");
  addList(command, "--set", flags.assignments, "NAME=VALUE", "Override a symbol of the spec");
  addList(command, "-I", flags.includeDirs, "DIR", "Search it for headers");
  addList(command, "-D", flags.defines, "NAME[=VALUE]", "Define a macro");
}

void addTargetShape(CLI::App& command, SourceFlags& flags) {
  command.add_option("--shape", flags.shape, "Compile for the machine of this capture or shape's JSON")
      ->option_text("FILE");
}

void addSession(CLI::App& command, RecordFlags& flags) {
  command.add_option("--session-root", flags.sessionRoot, "Where records go (default .rewarp/sessions)")
      ->option_text("DIR");
  command.add_flag("--no-session", flags.noSession, "Keep no record");
}

void addOptimization(CLI::App& command, unsigned& level) {
  command.add_option("-O", level, "-O0 turns the optimiser off")->check(CLI::Range(0, 3))->option_text("0");
}

void addSeed(CLI::App& command, uint64_t& seed) {
  command.add_option("--seed", seed, "For generated data and sampled blocks (default 0)")
      ->check(atLeast(0, "a whole number from 0"))
      ->option_text("N");
}

void addAllowed(CLI::App& command, std::vector<std::string>& allowed) {
  const std::vector<std::string> faults(interpreter::faultCodes().begin(), interpreter::faultCodes().end());
  addList(command, "--allow", allowed, "CODE", "Make a fault, such as data_race, a warning")
      ->check(CLI::IsMember(faults));
}

void addBudget(CLI::App& command, uint64_t& budget) {
  command.add_option("--budget", budget, "Interpret a launch whole up to N operations (default 100000000)")
      ->check(atLeast(1, "a positive whole number"))
      ->option_text("N");
}

CLI::Option* addOptLevel(CLI::App& command, std::string& level) {
  return command
      .add_option("--opt-level", level, "conservative records hints on a verified kernel; none is the default")
      ->check(CLI::IsMember({"none", "conservative"}))
      ->option_text("LEVEL");
}

void addVerification(CLI::App& command, RunFlags& flags) {
  addBudget(command, flags.budget);
  addOptLevel(command, flags.optLevel);
  command.add_flag("--no-edge-cases", flags.noEdgeCases, "Do not try small values of the symbols in shapes");
}

void addProofTime(CLI::App& command, double& seconds) {
  const std::string help = fmt::format("Give up a proof after this long (default {})", seconds);
  command.add_option("--proof-time", seconds, help)
      ->check(atLeast(1e-6, "a positive number of seconds"))
      ->option_text("SECONDS");
}

void addLaunch(CLI::App& command, LaunchFlags& flags) {
  addSource(command, flags.source, true);
  command.add_option("--backend", flags.backend, "cpu (default), another that `rewarp doctor` lists, or auto")
      ->option_text("NAME");
  for (const auto& [name, form, help] : kBackendOptions) {
    command.add_option(std::string("--") + name, flags.backendOptions[name], help)->option_text(form);
  }
  addTargetShape(command, flags.source);
  addList(command, "--input", flags.inputs, "NAME=FILE.npy", "Your own data for a tensor");
  addList(command, "--output", flags.outputs, "NAME=FILE.npy", "Save a tensor as the back end leaves it");
  addSeed(command, flags.seed);
  command.add_option("--timeout", flags.timeout, "Stop a launch that takes longer (default 60)")
      ->check(atLeast(1e-6, "a positive number of seconds"))
      ->option_text("SECONDS");
  addAllowed(command, flags.allowed);
  addOptimization(command, flags.optimization);
  command.add_flag("--no-substitute", flags.noSubstitute, "Never replace the kernel by a proved equivalent");
  command.add_option("--out", flags.record.out, "Write the Program, its code and the reports there")
      ->option_text("DIR");
  addSession(command, flags.record);

  command.add_option("--target", flags.target, "For ascendc: local_cpu (a model), cann, or scaffold to run nothing")
      ->check(CLI::IsMember({"auto", "local_cpu", "scaffold", "cann"}))
      ->option_text("NAME");
}

}  // namespace rewarp::cli
