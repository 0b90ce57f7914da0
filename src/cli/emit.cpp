#include "backend/catalog/emit.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "api/problems.h"
#include "api/program.h"
#include "cli/ptx.h"
#include "cli/shape_target.h"
#include "rewarp/compiler.h"
#include "support/files.h"

namespace rewarp::cli {
namespace {

constexpr Extent kDefaultBlock{256, 1, 1};

/// A kernel that could not be imported is an error unless there are others.
void reportWhatCannotRun(const Program& program, Console& console) {
  std::vector<Problem> problems = validate(program).problems();
  for (Problem& problem : problems) {
    if (problem.code == "unsupported_construct" && program.kernels().size() == 1) api::raise(problems);
    problem.kind = Problem::Kind::Warning;
    console.add(api::toDiagnostic(problem));
  }
}

Extent chooseBlock(std::vector<uint32_t> extents, const port::Spec& spec, Console& console) {
  if (extents.empty()) {
    for (const port::Expression& extent : spec.launch.block)
      extents.push_back(extent.evaluateInteger(spec.values(), 0, UINT32_MAX));
  }
  if (extents.empty()) {
    console.add({.severity = Severity::Note,
                 .code = "default_block",
                 .message = fmt::format("the code is for blocks of {} threads", kDefaultBlock.x),
                 .suggestedFix = "give the block size with --block or --spec"});
    return kDefaultBlock;
  }
  extents.resize(3, 1);
  return {extents[0], extents[1], extents[2]};
}

}  // namespace

int emit(const EmitFlags& flags, Console& console) {
  if (flags.format == "ptx") return emitAsPtx(flags, console);
  if (!flags.ptx.arch.empty() || !flags.ptx.precision.empty()) {
    console.add({.severity = Severity::Note,
                 .code = "unused_flag",
                 .message = fmt::format("--{} has no effect here", flags.ptx.arch.empty() ? "ptx-precision" : "arch")});
  }
  const bool isMachineCode = catalog::isMachineCode(flags.format);
  const bool toConsole = flags.output.empty() || flags.output == "-";
  if ((flags.format == "bytecode" || flags.format == "spirv") && toConsole) {
    usageError(fmt::format("--to {} needs a file to write", flags.format),
               flags.format == "spirv" ? "add -o FILE.spv" : "add -o FILE.rwp");
  }
  const std::optional<TargetShape> target = TargetShape::read(flags.source.shape, console);
  const std::string user = "--to " + flags.format;
  const bool isShader = flags.format == "spirv" || flags.format == "wgsl" || flags.format == "opencl";
  if (target && !isMachineCode) target->refuse(user);
  if (target && isShader) target->require(machine::Kind::Gpu, user);
  const std::string processor = target && !isShader ? target->processor(flags.processor, user) : flags.processor;

  const port::Spec spec = readSpec(flags.source, console);
  const runtime::LoadedProgram loaded = compileSource(spec, console);
  if (!toConsole) requireNoInput("-o", flags.output, inputsOf(spec, loaded));
  Program program = api::adopt(loaded);
  if (isMachineCode || !spec.source.entry.empty())
    program = api::take(program.only(port::selectKernel(spec.source, loaded)));

  EmitOptions options{.optimize = flags.optimization != 0, .processor = processor};
  if (isMachineCode) {
    options.block = chooseBlock(flags.block, spec, console);
    if (const auto& bytes = spec.launch.sharedMemory)
      options.sharedBytes = bytes->evaluateInteger(spec.values(), 0, UINT32_MAX);
    if (target && isShader) target->requireRoom(program, options.block.count(), options.sharedBytes, false);
    console.progress("generating code");
  } else {
    reportWhatCannotRun(program, console);
  }
  const std::string text = catalog::emit(program, flags.format, options, target ? &target->shape() : nullptr);

  if (toConsole) return console.finish(text, {{"format", flags.format}, {"text", text}});
  writeFile(flags.output, text);
  return console.finish("", {{"format", flags.format}, {"output", flags.output}});
}

}  // namespace rewarp::cli
