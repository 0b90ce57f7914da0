#include "backend/catalog/emit.h"

#include <fmt/core.h>

#include "api/problems.h"
#include "api/program.h"
#include "api/types.h"
#include "backend/cpu/emit.h"
#include "backend/opencl/backend.h"
#include "backend/ptx/emit.h"
#include "backend/vulkan/backend.h"
#include "backend/webgpu/backend.h"
#include "rewarp/compiler.h"
#include "runtime/launch.h"

namespace rewarp {

using namespace api;

namespace {

/// Takes a Program of one kernel.
using Emitter = std::string (*)(const ir::Program&, const EmitOptions&, const machine::MachineShape*);

template <cpu::OutputKind kKind>
std::string emitForCpu(const ir::Program& program, const EmitOptions& options, const machine::MachineShape* /*shape*/) {
  const cpu::Variant variant{.block = toDim3(options.block), .disjoint = true};
  return cpu::emitCode(program, 0, {variant, options.optimize, options.processor, kKind});
}

std::string emitPtxForAnyBlock(const ir::Program& program, const EmitOptions& options,
                               const machine::MachineShape* /*shape*/) {
  return nvptx::emit(program, {.arch = options.arch, .optimize = options.optimize}, std::nullopt).text;
}

/// The two forms of a Program have no emitter, as no back end makes them.
constexpr std::pair<std::string_view, Emitter> kFormats[] = {
    {"ir", nullptr},
    {"bytecode", nullptr},
    {"lowered", emitForCpu<cpu::OutputKind::LoweredIr>},
    {"llvm", emitForCpu<cpu::OutputKind::LlvmIr>},
    {"asm", emitForCpu<cpu::OutputKind::Assembly>},
    {"remarks", emitForCpu<cpu::OutputKind::Remarks>},
    {"ptx", emitPtxForAnyBlock},
    {"spirv", vulkan::emit},
    {"wgsl", webgpu::emit},
    {"opencl", opencl::emit},
};

Emitter findEmitter(std::string_view format) {
  std::string choices;
  for (const auto& [name, emitter] : kFormats) {
    if (name == format) return emitter;
    choices += fmt::format("{}{}", choices.empty() ? "choose one of: " : ", ", name);
  }
  refuse(Failure::BadInput, "bad_usage", fmt::format("there is no format `{}`", format), choices);
}

void requireLegalBlock(const ir::Program& program, const ir::Kernel& kernel, Dim3 block) {
  const std::vector<const void*> arguments(kernel.parameters.size());
  const std::vector<runtime::Buffer> globals(program.globals.size());
  runtime::validateLaunch(program, kernel, {.block = block, .arguments = arguments, .globals = globals});
}

}  // namespace

bool catalog::isMachineCode(std::string_view format) { return findEmitter(format) != nullptr; }

std::string catalog::emit(const Program& program, std::string_view format, const EmitOptions& options,
                          const machine::MachineShape* shape) {
  if (const Emitter emitter = findEmitter(format)) {
    const Program alone = take(program.only(take(program.findKernel(options.kernel))));
    requireLegalBlock(irOf(alone), irOf(alone).kernels[0], toDim3(options.block));
    return emitter(irOf(alone), options, shape);
  }
  const Program result = options.optimize ? take(optimize(program)).program : program;
  return format == "ir" ? result.print() : result.encode();
}

Result<std::string> emit(const Program& program, std::string_view format, const EmitOptions& options) {
  return guard([&] { return catalog::emit(program, format, options, nullptr); });
}

}  // namespace rewarp
