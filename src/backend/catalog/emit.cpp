#include "backend/catalog/emit.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/problems.h"
#include "api/program.h"
#include "api/types.h"
#include "backend/cpu/emit.h"
#include "rewarp/compiler.h"
#include "runtime/launch.h"

namespace rewarp {

using namespace api;

namespace {

constexpr std::string_view kAbsentFormats[] = {"ptx", "spirv", "wgsl", "opencl"};
constexpr const char* kFormatChoices = "choose one of: ir, bytecode, lowered, llvm, asm, remarks";

/// None for the two forms of a Program, which no back end makes.
std::optional<cpu::OutputKind> parseFormat(std::string_view format) {
  if (format == "ir" || format == "bytecode") return std::nullopt;
  if (format == "lowered") return cpu::OutputKind::LoweredIr;
  if (format == "remarks") return cpu::OutputKind::Remarks;
  if (format == "llvm") return cpu::OutputKind::LlvmIr;
  if (format == "asm") return cpu::OutputKind::Assembly;
  if (std::ranges::count(kAbsentFormats, format) == 0) {
    refuse(Failure::BadInput, "bad_usage", fmt::format("there is no format `{}`", format), kFormatChoices);
  }
  refuse(Failure::Unsupported, "unsupported_format", fmt::format("this rewarp cannot emit `{}`", format),
         kFormatChoices);
}

void requireLegalBlock(const ir::Program& program, const ir::Kernel& kernel, Dim3 block) {
  const std::vector<const void*> arguments(kernel.parameters.size());
  const std::vector<runtime::Buffer> globals(program.globals.size());
  runtime::validateLaunch(program, kernel, {.block = block, .arguments = arguments, .globals = globals});
}

}  // namespace

bool catalog::isMachineCode(std::string_view format) { return parseFormat(format).has_value(); }

Result<std::string> emit(const Program& program, std::string_view format, const EmitOptions& options) {
  return guard([&] {
    if (const std::optional<cpu::OutputKind> kind = parseFormat(format)) {
      const size_t kernel = take(program.findKernel(options.kernel));
      const cpu::Variant variant{.block = toDim3(options.block), .disjoint = true};
      requireLegalBlock(irOf(program), irOf(program).kernels[kernel], variant.block);
      return cpu::emitCode(irOf(program), kernel, {variant, options.optimize, options.processor, *kind});
    }
    const Program result = options.optimize ? take(optimize(program)).program : program;
    return format == "ir" ? result.print() : result.encode();
  });
}

}  // namespace rewarp
