#include <algorithm>
#include <utility>

#include "backend/device/failures.h"
#include "backend/device/log_writer.h"
#include "backend/maths/maths.h"
#include "backend/portable/bind_inputs.h"
#include "backend/portable/converge.h"
#include "backend/portable/driver_faults.h"
#include "backend/portable/expand_accesses.h"
#include "backend/portable/flatten_memory.h"
#include "backend/portable/guard_edge_cases.h"
#include "backend/portable/serialize_threads.h"
#include "backend/portable/shader.h"
#include "backend/portable/spill_locals.h"
#include "backend/portable/split_wide_integers.h"
#include "backend/portable/widen_narrow_integers.h"
#include "backend/simt/widen_halves.h"
#include "ir/walk.h"
#include "runtime/rejections.h"
#include "transform/eliminate_common_subexpressions.h"
#include "transform/eliminate_dead_code.h"
#include "transform/expand_missing_ops.h"
#include "transform/optimize.h"
#include "transform/promote_locals.h"
#include "transform/tidy.h"

namespace rewarp::portable {
namespace {

using ir::Opcode;
using Addressing = Target::Addressing;

void refuseWhatIsMissing(const ir::Kernel& kernel, const ir::Program& program, const Target& target) {
  ir::walk(kernel, kernel.body, [&](ir::OpId id) {
    const ir::Op& op = kernel[id];
    const auto lacks = [&](std::string_view feature) { device::lacks(target.name, feature, program, op.location); };
    if (const auto feature = missingFeature(op.opcode, target)) lacks(*feature);
    if (!target.hasDoubles && !op.results.empty() && kernel.typeOf(op.result()) == ir::Type::F64) lacks("doubles");
  });
}

void requireRoom(const Shader& shader, const ir::Program& program, const Target& target) {
  uint64_t shared = 0;
  for (const ir::Variable& variable : shader.kernel.variables) {
    if (variable.space != ir::Variable::Space::Local) shared += variable.size;
  }
  for (const Array& array : shader.arrays) {
    if (array.kind == Array::Kind::Shared) shared += uint64_t{array.length} * sizeOf(array.word);
  }
  if (shared > target.maxSharedBytes) {
    device::exceeds(target.name, "bytes of shared memory, with what its warp ops take", shared, target.maxSharedBytes,
                    program);
  }
  const uint64_t buffers = std::ranges::count(shader.arrays, Array::Kind::Buffer, &Array::kind);
  if (buffers > target.maxBuffers) device::exceeds(target.name, "separate arrays", buffers, target.maxBuffers, program);
}

}  // namespace

std::optional<std::string_view> missingFeature(Opcode opcode, const Target& target) {
  if (opcode == Opcode::GridBarrier) return "a barrier for the whole grid";
  if (opcode == Opcode::Allocate || opcode == Opcode::Free) return "a heap on the device";
  if (opcode == Opcode::Clock) return "a clock";
  if (opcode == Opcode::Fence && target.addressing == Addressing::Buffers) return "a memory fence";
  return std::nullopt;
}

Shader lower(const ir::Program& program, const Target& target, const Variant& variant) {
  runtime::throwIfRejected(program, program.kernels[0]);
  Shader shader{.kernel = program.kernels[0], .block = variant.block};
  ir::Kernel& kernel = shader.kernel;
  const auto expandMissingOps = [&] {
    widenNarrowIntegers(kernel);
    transform::expandMissingOps(kernel,
                                [&](Opcode opcode) { return std::ranges::count(target.missingOps, opcode) != 0; });
  };

  variant.optimize ? transform::optimize(kernel, variant.block) : transform::specializeBlock(kernel, variant.block);
  refuseWhatIsMissing(kernel, program, target);
  device::LogWriter log(program, kernel);
  log.replacePrintsAndTraps();
  shader.block = converge(kernel, variant.block, target.maxBlock);
  // It tidies even without the optimiser: WGSL rejects constant expressions that overflow.
  while (transform::promoteLocals(kernel)) transform::tidy(kernel, shader.block);
  shader.isSerial = target.serializesThreads;
  if (shader.isSerial) serializeThreads(kernel, std::exchange(shader.block, Dim3{}));

  expandAccesses(kernel, target);
  simt::widenHalves(kernel, {.prefersFloats = !target.hasCLibrary});
  if (!target.hasCLibrary) maths::expandMaths(kernel, {.hasFma = target.fusesFloats && target.fusesDoubles});
  transform::tidy(kernel, shader.block);
  if (target.isLlvmpipe) {
    hideZeros(kernel);
    hideAtomicOperands(kernel);
    addIdleBreaks(kernel);
    detectCutLoops(kernel, log);
  }
  shader.log = log.log();
  const Spills spills = planSpills(kernel, target.maxPrivateBytes, variant.block.count() / shader.block.count());
  shader.splitsGrids = target.addressing != Addressing::Pointers || !spills.offsets.empty();
  shader.inputs = bindInputs(kernel, program, log.parameter(), target, variant, shader.splitsGrids);
  spillLocals(shader, spills);
  shader.isFlat = target.addressing != Addressing::Pointers || !pointersKeepTheirSpaces(kernel);
  if (shader.isFlat) flattenMemory(shader, program, target, variant);
  requireAtomics(shader, program, target);

  expandMissingOps();
  transform::tidy(kernel, shader.block);
  if (target.addressing == Addressing::Buffers) {
    splitWideIntegers(kernel);
    transform::tidy(kernel, shader.block);
  }
  if (!target.fusesDoubles) maths::emulateFma(kernel, ir::Type::F64);
  if (!target.fusesFloats) maths::emulateFma(kernel, ir::Type::F32);
  transform::tidy(kernel, shader.block);

  // Nothing that knows the ops' full meaning may run from here on, as it could take a guard for needless.
  expandMissingOps();
  guardEdgeCases(kernel, shader.block, target.hasCLibrary);
  if (target.isLlvmpipe) roundDoublesByFloor(kernel);
  transform::eliminateCommonSubexpressions(kernel);
  transform::eliminateDeadCode(kernel);
  refuseWhatIsMissing(kernel, program, target);
  requireRoom(shader, program, target);
  return shader;
}

}  // namespace rewarp::portable
