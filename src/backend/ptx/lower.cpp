#include "backend/ptx/lower.h"

#include <algorithm>
#include <map>

#include "backend/device/failures.h"
#include "backend/device/log_writer.h"
#include "backend/maths/maths.h"
#include "backend/ptx/fallbacks.h"
#include "backend/ptx/track_active_lanes.h"
#include "backend/simt/widen_halves.h"
#include "ir/expand.h"
#include "transform/optimize.h"

namespace rewarp::nvptx {

using namespace ir;
using enum Opcode;

namespace {

constexpr uint64_t kMaxParameterBytes = 4096;
constexpr uint64_t kMaxLocalBytes = 512 << 10;

bool hasApproximation(Opcode opcode) { return opcode == Rsqrt || opcode == Exp2 || opcode == Exp || opcode == Tanh; }

/// Whether code generation has instructions for an op that the shared passes would expand.
bool isNative(const Kernel& kernel, const Op& op, const Architecture& architecture) {
  if (op.operands.empty() || op.results.empty()) return false;
  const ir::Type from = kernel.typeOf(op.operands[0]);
  const ir::Type to = kernel.typeOf(op.results[0]);
  switch (op.opcode) {
    case AtomicFAdd: return true;
    case FAdd:
    case FSub:
    case FMul:
    case Fma:
    case FEq:
    case FNe:
    case FLt:
    case FLe: return from == ir::Type::F16;
    case FConvert:
      return to == ir::Type::BF16 ? from == ir::Type::F32 && architecture.isAmpere() : from != ir::Type::BF16;
    default: return hasApproximation(op.opcode) && from == ir::Type::F32;
  }
}

/// Those passes go by the opcode, so a native op passes for `undef` while they run.
void expandArithmetic(Kernel& kernel, const Architecture& architecture) {
  std::vector<std::pair<OpId, Opcode>> hidden;
  walk(kernel, kernel.body, [&](OpId id) {
    if (isNative(kernel, kernel[id], architecture)) hidden.emplace_back(id, std::exchange(kernel[id].opcode, Undef));
  });
  maths::expandMaths(kernel, {.hasFma = true});
  simt::widenHalves(kernel, {.convertsHalves = true, .prefersFloats = true});
  for (const auto& [id, opcode] : hidden) kernel[id].opcode = opcode;
}

/// The runtime owns the globals, so that they outlive a module and are shared by all of a program's kernels.
std::vector<uint32_t> passGlobals(const ir::Program& program, Kernel& kernel, bool isDisjoint) {
  std::vector<uint32_t> passed;
  std::map<uint32_t, Value> parameters;
  expandOps(kernel, [&](Builder&, const Op& op) {
    if (op.opcode != GlobalAddress) return Value{};
    Value& parameter = parameters[op.immediate];
    if (parameter) return parameter;
    const Global& global = program.globals[passed.emplace_back(op.immediate)];
    return parameter = kernel.addParameter(
               {.name = global.name, .isDisjoint = isDisjoint || global.space != Global::Space::Device}, ir::Type::Ptr);
  });
  return passed;
}

void checkLimits(const ir::Program& program, const Kernel& kernel, const Architecture& architecture) {
  uint64_t parameterBytes = 0, localBytes = 0;
  for (const ir::Parameter& parameter : kernel.parameters) {
    const uint32_t size =
        parameter.aggregateSize != 0 ? parameter.aggregateSize : sizeOf(kernel.typeOf(parameter.value));
    parameterBytes += (-parameterBytes & (std::min(size & -size, kWidestAccess) - 1)) + size;
  }
  for (const Variable& variable : kernel.variables) {
    if (variable.space == Variable::Space::Local) localBytes += variable.size;
  }
  if (parameterBytes > kMaxParameterBytes) {
    device::exceeds(architecture.name, "bytes of parameters", parameterBytes, kMaxParameterBytes, program);
  }
  if (localBytes > kMaxLocalBytes) {
    device::exceeds(architecture.name, "bytes of local memory", localBytes, kMaxLocalBytes, program);
  }
}

}  // namespace

Lowered lower(const ir::Program& program, const LowerOptions& options) {
  const Architecture& architecture = *options.architecture;
  Lowered lowered{program};
  Kernel& kernel = lowered.program.kernels[0];
  for (ir::Parameter& parameter : kernel.parameters) {
    parameter.isDisjoint |=
        options.isDisjoint && parameter.aggregateSize == 0 && kernel.typeOf(parameter.value) == ir::Type::Ptr;
  }
  // Not for the block's size: loops over it would be unrolled, and take up to half as many registers again.
  if (options.optimize) transform::optimize(kernel);

  trackActiveLanes(kernel, options.block);
  renumberBarriers(program, kernel, architecture, options.block);
  device::LogWriter log(program, kernel);
  if (options.isHosted) {
    log.replacePrintsAndTraps();
    lowered.log = log.log();
    lowered.globals = passGlobals(program, kernel, options.isDisjoint);
  }
  lowered.isCooperative = expandGridBarriers(lowered.program, log.parameter());
  expandMissingAtomics(kernel, architecture);
  if (!architecture.isVolta()) expandMatches(kernel);
  expandArithmetic(kernel, architecture);

  if (options.optimize) transform::optimize(kernel);
  checkLimits(program, kernel, architecture);
  return lowered;
}

/// One more than PTX's two, since the interpreter's result is rounded as well.
uint32_t ulpsOf(Opcode opcode) { return std::max(maths::ulpsOf(opcode), hasApproximation(opcode) ? 3U : 0U); }

}  // namespace rewarp::nvptx
