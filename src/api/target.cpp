#include "api/target.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/types.h"
#include "ir/memory.h"
#include "ir/walk.h"
#include "runtime/rejections.h"
#include "transform/expand_missing_ops.h"

namespace rewarp::api {
namespace {

bool lacks(const Capabilities& target, ir::Opcode opcode) {
  return ir::has(opcode, ir::Lowered) || (target.ops && !target.ops->contains(ir::nameOf(opcode)));
}

}  // namespace

std::vector<Diagnostic> findGaps(const ir::Program& program, const ir::Kernel& kernel, const Capabilities& target) {
  std::vector<Diagnostic> gaps = runtime::diagnoseRejections(program, kernel, Severity::Error);
  const auto report = [&](const char* code, const std::string& thing, ir::Location location) {
    if (std::ranges::count(gaps, thing, &Diagnostic::label) != 0) return;
    gaps.push_back({.code = code,
                    .message = fmt::format("`{}` needs {}, which the back end lacks", kernel.name, thing),
                    .location = program.resolve(location.line != 0 ? location : kernel.location),
                    .label = thing,
                    .suggestedFix = "do without it, or use the cpu back end"});
  };
  const auto checkType = [&](ir::Value value, ir::Location location) {
    const ir::Type type = kernel.typeOf(value);
    if (std::ranges::count(target.missingTypes, type, toIr) == 0) return;
    report("unsupported_type", fmt::format("the type {}", ir::nameOf(type)), location);
  };

  for (const ir::Parameter& parameter : kernel.parameters) checkType(parameter.value, {});
  ir::walk(kernel, kernel.body, [&](ir::OpId id) {
    const ir::Op& op = kernel[id];
    if (lacks(target, op.opcode))
      report("unsupported_op", fmt::format("the op `{}`", ir::nameOf(op.opcode)), op.location);
    if (op.has(ir::Reads | ir::Writes)) {
      if (op.access.order > ir::Order::Relaxed && lacks(target, ir::Opcode::Fence))
        report("unsupported_op", "the op `fence`", op.location);
      const bool isAtomic = op.access.order != ir::Order::None || isReadModifyWrite(op.opcode);
      if (isAtomic && accessSize(kernel, op) > target.maxAtomicBytes) {
        report("unsupported_op", fmt::format("{}-bit atomics", 8 * accessSize(kernel, op)), op.location);
      }
    }
    if (op.opcode == ir::Opcode::GlobalAddress && !target.hasAddresses &&
        !program.globals[op.immediate].relocations.empty()) {
      report("unsupported_construct", "a global that holds a pointer", op.location);
    }
    for (const ir::Value result : op.results) checkType(result, op.location);
  });
  if (const uint64_t bytes = staticSharedBytes(kernel); bytes > target.maxSharedBytes) {
    report("exceeds_limit", fmt::format("room for {} bytes of shared memory", bytes), {});
  }
  return gaps;
}

void fitTo(const Capabilities& target, ir::Kernel& kernel) {
  if (target.ops) transform::expandMissingOps(kernel, [&](ir::Opcode opcode) { return lacks(target, opcode); });
}

uint64_t staticSharedBytes(const ir::Kernel& kernel) {
  uint64_t bytes = 0;
  for (const ir::Variable& variable : kernel.variables) {
    if (variable.space == ir::Variable::Space::Shared) bytes += std::min(variable.size, UINT64_MAX - bytes);
  }
  return bytes;
}

uint32_t ulpsOf(ir::Opcode opcode, const Capabilities& target) {
  if (!ir::has(opcode, ir::Maths)) return 0;
  const auto found = target.mathsUlpsByOp.find(ir::nameOf(opcode));
  return found == target.mathsUlpsByOp.end() ? target.mathsUlps : found->second;
}

}  // namespace rewarp::api
