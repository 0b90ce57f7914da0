#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>
#include <span>

#include "cc/driver.h"
#include "cli/commands.h"
#include "cli/export.h"
#include "interpreter/interpreter.h"
#include "support/installation.h"

namespace rewarp::cli {
namespace {

/// CLI11's own conversion takes "-1" for an unsigned number, and its ranges take "nan".
CLI::Validator atLeast(double least, const std::string& expected) {
  return {[=](const std::string& text) {
            double value = 0;
            return CLI::detail::lexical_cast(text, value) && value >= least ? "" : "'" + text + "' is not " + expected;
          },
          ""};
}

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
};

/// The grammar of the command line.
class Parser {
 public:
  Parser(const std::string& commandLine, Console& console) : console_(console) {
    info_.record.command = run_.record.command = bench_.record.command = commandLine;
    app_.set_version_flag("--version", "rewarp " + std::string(installation::version()));
    app_.add_flag("--json")->group("");
    app_.require_subcommand(0, 1);
    app_.footer(
        "To start:\n"
        "  rewarp info kernel.cu > spec.yaml      # then correct its sizes\n"
        "  rewarp run kernel.cu --spec spec.yaml\n\n"
        "Exit status: 0 done, 1 the kernel has a fault or results differ, 2 bad usage or input,\n"
        "3 this back end or machine cannot run it, 4 a bug in rewarp.");
    addInfo();
    addRun();
    addBench();
    addEquiv();
    addEmit();
    addAudit();
#ifdef REWARP_HAS_EXPORT
    addExport();
#endif
    app_.add_subcommand("cc", "Build a CUDA program, with nvcc's command line");
    addPatch();
    addCommand("doctor", "Show which tools and back ends work here", "  rewarp doctor",
               [&] { return doctor(console_); });
  }

  int execute(int count, char** words) {
    try {
      app_.parse(count, words);
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      const std::vector<CLI::App*> chosen = app_.get_subcommands();
      usageError(error.what(), "see `rewarp " + (chosen.empty() ? "" : chosen.front()->get_name() + " ") + "--help`");
    }
    if (!action_)
      usageError(
          "no command is given",
          "use info, run, bench, equiv, emit, audit, export, cc, patch or doctor; `rewarp --help` describes them");
    for (const CLI::Option* option : inert_) {
      if (option->empty()) continue;
      console_.add({.severity = Severity::Note,
                    .code = "unused_flag",
                    .message = "--" + option->get_single_name() + " has no effect here"});
    }
    return action_();
  }

 private:
  CLI::App& addCommand(const char* name, const char* summary, const std::string& examples,
                       const std::function<int()>& action) {
    CLI::App& command = *app_.add_subcommand(name, summary);
    command.footer("Examples:\n" + examples)->callback([this, action] { action_ = action; });
    command.add_flag("--json")->description("Print one JSON object, on failure too");
    return command;
  }

  static CLI::Option* addList(CLI::App& command, const char* name, std::vector<std::string>& list, const char* form,
                              const char* help) {
    return command.add_option(name, list, help)->option_text(form)->allow_extra_args(false);
  }

  static void addSource(CLI::App& command, SourceFlags& flags, bool needsSpec) {
    command.add_option("SOURCE", flags.source, "A .cu file, or a Program: .rir text or binary")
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

  static void addSession(CLI::App& command, RecordFlags& flags) {
    command.add_option("--session-root", flags.sessionRoot, "Where records go (default .rewarp/sessions)")
        ->option_text("DIR");
    command.add_flag("--no-session", flags.noSession, "Keep no record");
  }

  static void addOptimization(CLI::App& command, unsigned& level) {
    command.add_option("-O", level, "-O0 turns the optimiser off")->check(CLI::Range(0, 3))->option_text("0");
  }

  static void addSeed(CLI::App& command, uint64_t& seed) {
    command.add_option("--seed", seed, "For generated data and sampled blocks (default 0)")
        ->check(atLeast(0, "a whole number from 0"))
        ->option_text("N");
  }

  static void addAllowed(CLI::App& command, std::vector<std::string>& allowed) {
    const std::vector<std::string> faults(interpreter::faultCodes().begin(), interpreter::faultCodes().end());
    addList(command, "--allow", allowed, "CODE", "Make a fault, such as data_race, a warning")
        ->check(CLI::IsMember(faults));
  }

  static void addBudget(CLI::App& command, uint64_t& budget) {
    command.add_option("--budget", budget, "Interpret a launch whole up to N operations (default 100000000)")
        ->check(atLeast(1, "a positive whole number"))
        ->option_text("N");
  }

  static void addProofTime(CLI::App& command, double& seconds) {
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

    // Geyi's command lines work as they are; these flags stay out of the help.
    inert_.push_back(command.add_option("--opt-level")->check(CLI::IsMember({"none", "conservative"}))->group(""));
    inert_.push_back(command.add_flag("--allow-llm-plan")->group(""));
    for (const char* name : {"--llm-provider", "--llm-model", "--llm-base-url"}) {
      inert_.push_back(command.add_option(name)->group(""));
    }
  }

  void addInfo() {
    CLI::App& command = addCommand("info", "Show a kernel's contract; without a spec, list the kernels and print one",
                                   "  rewarp info softmax.cu > spec.yaml\n"
                                   "  rewarp info softmax.cu --spec spec.yaml --json",
                                   [&] { return info(info_, console_); });
    addSource(command, info_.source, false);
    addProofTime(command, info_.proofSeconds);
    command.add_flag("--show-plan", info_.showPlan, "Also print the plan that is proved")->needs("--spec");
    command.add_option("--plan", info_.plan, "Prove or refute this plan, in place of rewarp's own")
        ->needs("--spec")
        ->option_text("FILE");
    addSession(command, info_.record);
  }

  void addEquiv() {
    CLI::App& command = addCommand("equiv", "Prove, refute or test that two kernels compute the same thing",
                                   "  rewarp equiv naive.cu tiled.cu --spec naive.yaml --spec-b tiled.yaml\n"
                                   "  rewarp equiv gemm.cu gemm.cu --spec spec.yaml --entry naive --entry-b tiled",
                                   [&] { return equiv(equiv_, console_); });
    addSource(command, equiv_.first, true);
    command.add_option("SOURCE_B", equiv_.secondSource, "The second kernel's source")->required()->option_text(" ");
    command.add_option("--spec-b", equiv_.secondSpec, "Its spec (default: the first's)")->option_text("FILE");
    command.add_option("--entry-b", equiv_.secondEntry, "Its entry, in place of that spec's")->option_text("NAME");
    addProofTime(command, equiv_.proofSeconds);
    addSeed(command, equiv_.seed);
    addBudget(command, equiv_.budget);
    addAllowed(command, equiv_.allowed);
    command
        .add_option("--out", equiv_.out,
                    "Where an input that tells them apart goes (default .rewarp/counterexamples/ID)")
        ->option_text("DIR");
  }

  void addRun() {
    CLI::App& command =
        addCommand("run", "Compile a kernel, run it, and verify it against the reference interpreter",
                   "  rewarp run softmax.cu --spec spec.yaml\n"
                   "  rewarp run softmax.cu --spec spec.yaml --set rows=8 --input x=x.npy --output y=y.npy\n"
                   "  rewarp run old_reduce.cu --spec spec.yaml --allow data_race",
                   [&] { return run(run_, console_); });
    addLaunch(command, run_);
    addBudget(command, run_.budget);
    command.add_flag("--no-edge-cases", run_.noEdgeCases, "Do not try small values of the symbols in shapes");
  }

  void addBench() {
    CLI::App& command = addCommand("bench", "Time warm launches of a kernel, beside this machine's limits",
                                   "  rewarp bench softmax.cu --spec spec.yaml --set rows=4096 --explain\n"
                                   "  REWARP_THREADS=1 rewarp bench softmax.cu --spec spec.yaml --repeat 50",
                                   [&] { return bench(bench_, console_); });
    addLaunch(command, bench_);
    command.add_option("--repeat", bench_.repeat, "Time N launches (default: a second's worth)")
        ->check(atLeast(1, "a positive whole number"))
        ->option_text("N");
    command.add_flag("--explain", bench_.explain, "Say by source line what was vectorised, and what was not");
    command.add_flag("--remeasure", bench_.remeasure, "Measure the machine's limits again, and keep the new ones");
  }

  void addEmit() {
    CLI::App& command = addCommand("emit", "Print a kernel as a Program, or as code for a CPU or a GPU",
                                   "  rewarp emit softmax.cu --to ir -O0\n"
                                   "  rewarp emit softmax.cu --to asm --block 128 --processor neoverse-n1 -o softmax.s",
                                   [&] { return emit(emit_, console_); });
    addSource(command, emit_.source, false);
    command.add_option("--to", emit_.format, "ir, bytecode; lowered, llvm, asm, remarks; ptx, spirv, wgsl, opencl")
        ->required()
        ->option_text("FORMAT");
    command.add_option("-o,--output", emit_.output, "Write there, not to standard output")->option_text("FILE");
    command.add_option("--block", emit_.block, "The block size, in place of the spec's")
        ->delimiter(',')
        ->expected(1, 3)
        ->allow_extra_args(false)
        ->check(atLeast(1, "a positive whole number"))
        ->option_text("X[,Y[,Z]]");
    command.add_option("--processor", emit_.processor, "LLVM's name for a CPU (default: this one)")
        ->option_text("NAME");
    addOptimization(command, emit_.optimization);
    addPtx(command, emit_.ptx);
  }

  static void addPtx(CLI::App& command, PtxFlags& flags) {
    command.add_option("--arch", flags.arch, "For PTX: the architecture (default sm_70)")->option_text("sm_NN");
    command.add_option("--ptx-precision", flags.precision, "Let the tensor cores round a proved matmul's f32 factors")
        ->option_text("tf32");
    command.add_flag("--no-substitute", flags.noSubstitute, "For PTX: add no entry for the tensor cores");
  }

  void addAudit() {
    CLI::App& command =
        addCommand("audit", "Show by source line which PTX patterns are applied, and what blocks others",
                   "  rewarp audit gemm.cu --spec spec.yaml --arch sm_90", [&] { return audit(audit_, console_); });
    addSource(command, audit_.source, true);
    addPtx(command, audit_.ptx);
  }

  void addExport() {
    CLI::App& command = addCommand("export", "Write a kernel as a shared library that checks its calls, and a C header",
                                   "  rewarp export softmax.cu --spec spec.yaml -o libsoftmax.so\n"
                                   "  rewarp export softmax.cu --spec spec.yaml -o libsoftmax.so --processor x86-64-v3",
                                   [&] { return exportLibrary(export_, console_); });
    addSource(command, export_.source, true);
    command.add_option("-o,--output", export_.output, "The library")->required()->option_text("LIB.so");
    command.add_option("--header", export_.header, "The header (default: LIB.h)")->option_text("FILE");
    command.add_option("--name", export_.name, "The function's name, in place of the kernel's")->option_text("NAME");
    command.add_option("--processor", export_.processor, "LLVM's name for a CPU (default: this one)")
        ->option_text("NAME");
    addList(command, "--block", export_.blocks, "X[,Y[,Z]]", "A block size that calls may need, beside the spec's");
  }

  void addPatch() {
    CLI::App& command = addCommand("patch", "Run a command with PyTorch's CUDA extensions ported; options come first",
                                   "  rewarp patch python train.py\n"
                                   "  rewarp patch pip install --no-build-isolation ./some-extension\n"
                                   "  rewarp patch --out record pytest tests/",
                                   [&] { return patch(patch_, console_); });
    command.add_option("COMMAND", patch_.command, "A command and its arguments")->option_text(" ");
    command.positionals_at_end();
    command.add_flag("--capture-only", patch_.captureOnly, "Record the extensions' sources, and build nothing");
    command.add_flag("--execute-original", patch_.executeOriginal, "Record them, and leave the rest to PyTorch")
        ->excludes("--capture-only");
    command.add_flag("--verify", patch_.verify, "Save each kernel's first launch, and check it with the interpreter")
        ->excludes("--capture-only", "--execute-original");
    command.add_flag("--no-substitute", patch_.noSubstitute, "Never replace a kernel by a proved equivalent");
    command.add_option("--cache-root", patch_.cacheRoot, "In place of $REWARP_CACHE_DIR")->option_text("DIR");
    command.add_option("--out", patch_.record.out, "Keep the record there, in place of a session")->option_text("DIR");
    addSession(command, patch_.record);
  }

  Console& console_;
  CLI::App app_{"Runs CUDA kernels without an NVIDIA GPU, and shows that the results are the same.", "rewarp"};
  std::function<int()> action_;
  /// Accepted, and of no use to any back end or format here.
  std::vector<const CLI::Option*> inert_;
  InfoFlags info_;
  EquivFlags equiv_;
  RunFlags run_;
  BenchFlags bench_;
  EmitFlags emit_;
  AuditFlags audit_;
  ExportFlags export_;
  PatchFlags patch_;
};

/// The words after `patch`'s own options are another command's.
bool asksForJson(std::span<const std::string_view> words) {
  const bool wraps = !words.empty() && words.front() == "patch";
  for (size_t i = wraps ? 1 : 0; i < words.size(); ++i) {
    if (words[i] == "--json") return true;
    if (!wraps) continue;
    if (!words[i].starts_with('-')) break;
    if (words[i] == "--out" || words[i] == "--cache-root" || words[i] == "--session-root") ++i;
  }
  return false;
}

/// Turns every exception into an Error.
int execute(int count, char** words, Console& console) {
  try {
    std::string commandLine = "rewarp";
    for (const char* word : std::span(words, count).subspan(1)) commandLine += " " + quoteForShell(word);
    return Parser(commandLine, console).execute(count, words);
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "out_of_memory", .message = "this machine has too little memory"});
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error(Failure::BadInput, Diagnostic{.code = "file_error", .message = error.what()});
  } catch (const std::exception& error) {
    internalError(error.what());
  }
}

}  // namespace
}  // namespace rewarp::cli

int main(int count, char** words) {
  // nvcc's grammar is not that of the other commands.
  if (count > 1 && std::string_view(words[1]) == "cc") return rewarp::cc::drive({words + 2, words + count});

  // A command line that does not parse must still be answered in the form that it asks for.
  const std::vector<std::string_view> given(words + 1, words + count);
  rewarp::cli::Console console(rewarp::cli::asksForJson(given), !given.empty() && given.front() == "run");
  try {
    return rewarp::cli::execute(count, words, console);
  } catch (const rewarp::Error& error) {
    return console.fail(error);
  }
}
