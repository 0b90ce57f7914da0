#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "backend/cpu/emit.h"
#include "cli/source.h"
#include "ir/binary.h"
#include "ir/text.h"
#include "runtime/rejections.h"
#include "support/files.h"
#include "transform/optimize.h"

namespace rewarp::cli {
namespace {

constexpr Dim3 kDefaultBlock{256, 1, 1};
constexpr std::string_view kAbsentFormats[] = {"ptx", "spirv", "wgsl", "opencl"};
constexpr const char* kFormatChoices = "choose one of: ir, bytecode, lowered, llvm, asm, remarks";

/// None for the two forms of a Program, which no back end makes.
std::optional<cpu::OutputKind> parseFormat(const std::string& format) {
  if (format == "ir" || format == "bytecode") return std::nullopt;
  if (format == "lowered") return cpu::OutputKind::LoweredIr;
  if (format == "remarks") return cpu::OutputKind::Remarks;
  if (format == "llvm") return cpu::OutputKind::LlvmIr;
  if (format == "asm") return cpu::OutputKind::Assembly;
  if (std::ranges::count(kAbsentFormats, format) == 0)
    usageError(fmt::format("--to: there is no format `{}`", format), kFormatChoices);
  throw Error(Failure::Unsupported, Diagnostic{.code = "unsupported_format",
                                               .message = fmt::format("this rewarp cannot emit `{}`", format),
                                               .suggestedFix = kFormatChoices});
}

/// It is valid for any block size. A kernel that cannot run is an error unless there are others.
ir::Program prepareProgram(ir::Program program, bool optimize, Console& console) {
  for (ir::Kernel& kernel : program.kernels) {
    if (program.kernels.size() == 1) runtime::throwIfRejected(program, kernel);
    console.add(runtime::diagnoseRejections(program, kernel, Severity::Warning));
    if (optimize && kernel.rejections.empty()) transform::optimize(kernel);
  }
  return program;
}

Dim3 chooseBlock(std::vector<uint32_t> extents, const port::Spec& spec, Console& console) {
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

void requireLegalBlock(const ir::Program& program, const ir::Kernel& kernel, Dim3 block) {
  const std::vector<const void*> arguments(kernel.parameters.size());
  const std::vector<runtime::Buffer> globals(program.globals.size());
  runtime::validateLaunch(program, kernel, {.block = block, .arguments = arguments, .globals = globals});
}

}  // namespace

int emit(const EmitFlags& flags, Console& console) {
  const std::optional<cpu::OutputKind> kind = parseFormat(flags.format);
  const bool isBinary = flags.format == "bytecode";
  const bool toConsole = flags.output.empty() || flags.output == "-";
  if (isBinary && toConsole) usageError("--to bytecode needs a file to write", "add -o FILE.rwp");
  const port::Spec spec = readSpec(flags.source, console);
  const runtime::LoadedProgram loaded = compileSource(spec, console);
  const bool optimize = flags.optimization != 0;

  std::string text;
  if (kind) {
    const size_t kernel = port::selectKernel(spec.source, loaded);
    const Dim3 block = chooseBlock(flags.block, spec, console);
    requireLegalBlock(*loaded.program, loaded.program->kernels[kernel], block);
    console.progress("generating code");
    text =
        cpu::emitCode(*loaded.program, kernel, {{.block = block, .disjoint = true}, optimize, flags.processor, *kind});
  } else {
    ir::Program program = *loaded.program;
    if (!spec.source.entry.empty())
      program.kernels = {loaded.program->kernels[port::selectKernel(spec.source, loaded)]};
    program = prepareProgram(std::move(program), optimize, console);
    text = isBinary ? ir::encode(program) : ir::print(program);
  }

  if (toConsole) return console.finish(text, {{"format", flags.format}, {"text", text}});
  writeFile(flags.output, text);
  return console.finish("", {{"format", flags.format}, {"output", flags.output}});
}

}  // namespace rewarp::cli
