#include "cli/ptx.h"

#include <nlohmann/json.hpp>

#include "api/problems.h"
#include "api/program.h"
#include "backend/ptx/backend.h"
#include "backend/ptx/emit.h"
#include "port/contract/recognize.h"
#include "runtime/rejections.h"
#include "runtime/substitution.h"
#include "support/environment.h"
#include "support/files.h"

namespace rewarp::cli {
namespace {

std::string orFromEnvironment(const std::string& flag, const char* variable, std::string_view usual) {
  return flag.empty() ? environmentVariable(variable).value_or(std::string(usual)) : flag;
}

}  // namespace

void PtxSubject::requireRoom() const {
  const uint64_t threads = options.block ? options.block->count() : shape ? shape->block.count() : 1;
  if (target) target->requireRoom(program, threads, shape ? shape->dynamicSharedBytes : 0, true);
}

PtxSubject readForPtx(const SourceFlags& source, const PtxFlags& flags, bool needsLaunch, Console& console) {
  std::optional<TargetShape> target = TargetShape::read(source.shape, console);
  const std::string arch = target ? target->ptxArchitecture(flags.arch, "PTX") : flags.arch;
  const PtxOptions options{
      .arch = std::string(
          nvptx::findArchitecture(orFromEnvironment(arch, "REWARP_ARCH", nvptx::kDefaultArchitecture)).name),
      .substitute = !flags.noSubstitute && runtime::substituteFromEnvironment() != runtime::Substitute::Never,
      .allowsTf32 = nvptx::allowsTf32(orFromEnvironment(flags.precision, "REWARP_PTX_PRECISION", ""))};
  port::Spec spec = readSpec(source, console);
  const runtime::LoadedProgram loaded = compileSource(spec, console);
  PtxSubject subject{api::take(api::adopt(loaded).only(port::selectKernel(spec.source, loaded))), options};
  subject.target = std::move(target);
  subject.inputs = inputsOf(spec, loaded);
  runtime::throwIfRejected(api::irOf(subject.program), api::irOf(subject.program).kernels[0]);
  if (source.spec.empty()) return subject;

  const port::Binding binding = cli::bind(std::move(spec), loaded, console);
  if (needsLaunch) binding.requireComplete();
  if (!binding.missing().empty()) return subject;
  auto launch = port::shapeOf(binding, binding.spec().values());
  if (const auto* obstacle = std::get_if<intent::Obstacle>(&launch)) {
    api::refuse(Failure::BadInput, "invalid_launch", obstacle->reason, "change the spec's launch",
                subject.program.kernels()[0].location);
  }
  subject.shape = std::get<intent::Shape>(std::move(launch));
  return subject;
}

int emitAsPtx(const EmitFlags& flags, Console& console) {
  PtxSubject subject = readForPtx(flags.source, flags.ptx, false, console);
  subject.options.optimize = flags.optimization != 0;
  if (std::vector<uint32_t> block = flags.block; !block.empty()) {
    block.resize(3, 1);
    subject.options.block = {block[0], block[1], block[2]};
    // The rest of the spec's launch goes with its own block.
    if (subject.shape && subject.shape->block != Dim3{block[0], block[1], block[2]}) subject.shape.reset();
  }
  subject.requireRoom();
  console.progress("generating code");
  const PtxModule module = nvptx::emit(api::irOf(subject.program), subject.options, subject.shape);

  const auto& [opsBefore, opsAfter, instructions, byInstruction] = module.statistics;
  port::Json body{{"format", flags.format},
                  {"arch", subject.options.arch},
                  {"entry", module.entry},
                  {"assumptions", module.assumptions},
                  {"statistics",
                   {{"ops_before", opsBefore},
                    {"ops_after", opsAfter},
                    {"instructions", instructions},
                    {"by_instruction", byInstruction}}}};
  const bool toConsole = flags.output.empty() || flags.output == "-";
  if (!toConsole) {
    requireNoInput("-o", flags.output, subject.inputs);
    writeFile(flags.output, module.text);
  }
  body[toConsole ? "text" : "output"] = toConsole ? module.text : flags.output;
  return console.finish(toConsole ? module.text : "", body);
}

}  // namespace rewarp::cli
