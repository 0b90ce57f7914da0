#include "cli/shape.h"

#include "cli/grammar/options.h"

namespace rewarp::cli {
namespace {

using Work = int (*)(const ShapeFlags&, Console&);

void addOrigin(CLI::App& command, ShapeFlags& flags) {
  command.add_option("FILE", flags.file, "Saved output of nvaccelinfo, or a shape's JSON (default: this machine)")
      ->option_text(" ");
  command.add_flag("--rocm", flags.rocm, "The tool is rocminfo, saved or live");
  command.add_option("--backend", flags.backend, "Ask cpu, ptx, vulkan, opencl or webgpu itself, or ascendc's table")
      ->excludes("FILE", "--rocm")
      ->option_text("NAME");
  command.add_option("--npu-arch", flags.npuArch, "For ascendc: dav-2201 (default) or dav-3510")
      ->option_text("dav-NNNN");
  command.add_option("--device", flags.device, "Which of several devices")->option_text("N|NAME");
  command.add_option("--timeout", flags.timeout, "Give up on a tool or a driver after this long (default 20)")
      ->check(atLeast(1e-6, "a positive number of seconds"))
      ->option_text("SECONDS");
}

void addProblem(CLI::App& command, ShapeFlags& flags) {
  command.add_option("--op", flags.op, "attention (default), matmul, reduce, transpose or elementwise")
      ->option_text("NAME");
  command.add_option("--dtype", flags.dtype, "fp64 (default), fp32, fp16 or bf16")->option_text("TYPE");
  command.add_option("--head-dim", flags.headDimension, "For attention (default 64)")
      ->check(atLeast(1, "a positive whole number"))
      ->option_text("D");
}

void addShapeCommands(Grammar& grammar, CLI::App& group) {
  auto& flags = grammar.keep<ShapeFlags>();
  const auto add = [&](const char* name, const char* summary, const char* examples, Work work) -> CLI::App& {
    CLI::App& command = grammar.addCommand(
        name, summary, examples, [&flags, work](Console& console) { return work(flags, console); }, &group);
    addOrigin(command, flags);
    return command;
  };
  const auto addOutput = [&](CLI::App& command) {
    command.add_option("-o,--output", flags.output, "Write there, not to standard output")->option_text("FILE");
  };
  add("measure", "Show a machine's shape, and where each number comes from",
      "  rewarp shape measure --backend vulkan\n"
      "  rewarp shape measure rocminfo.txt --rocm --device 1",
      measureShape);
  addProblem(add("derive", "Show an operator's parameters, each with its formula",
                 "  rewarp shape derive nvaccelinfo.txt --dtype fp16 --head-dim 128\n"
                 "  rewarp shape derive --backend cpu --op matmul",
                 deriveFromShape),
             flags);
  CLI::App& generate = add("generate", "Write a self-checking C kernel with those parameters",
                           "  rewarp shape generate nvaccelinfo.txt -o kernel.c\n"
                           "  rewarp shape generate --backend cpu --op transpose --model openmp -o kernel.c",
                           generateFromShape);
  addProblem(generate, flags);
  generate.add_option("--model", flags.model, "openacc (default) or openmp")
      ->check(CLI::IsMember({"openacc", "openmp"}))
      ->option_text("NAME");
  addOutput(generate);
  addOutput(add("contribute", "Save the shape as JSON that names neither this machine nor its user",
                "  rewarp shape contribute --backend ptx -o shape.json", contributeShape));
}

}  // namespace

void addShape(Grammar& grammar) {
  CLI::App& group = grammar.addGroup("shape", "Measure a machine, and derive a kernel's parameters from it");
  addShapeCommands(grammar, group);
  addEnergy(grammar, group);
}

}  // namespace rewarp::cli
