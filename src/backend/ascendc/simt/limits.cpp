#include "backend/ascendc/simt/limits.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/provenance.h"
#include "analysis/waiting.h"
#include "ir/memory.h"
#include "ir/walk.h"
#include "support/rounding.h"

namespace rewarp::ascendc::simt {

using namespace ir;
using enum Opcode;

namespace {

[[noreturn]] void refuse(const char* code, std::string_view need, std::string fix, const Program& program,
                         Location location) {
  const Kernel& kernel = program.kernels[0];
  throw Error(Failure::Unsupported,
              Diagnostic{.code = code,
                         .message = fmt::format("`{}` needs {}", kernel.name, need),
                         .location = program.resolve(location.line != 0 ? location : kernel.location),
                         .suggestedFix = std::move(fix)});
}

/// Inlined code may have no line, so a construct takes the first that is in it.
Location locationOf(const Kernel& kernel, OpId id) {
  Location location;
  walk(kernel, id, [&](OpId nested) { location = location.line != 0 ? location : kernel[nested].location; });
  return location;
}

}  // namespace

void refuseWhatIsMissing(const Kernel& kernel, const Program& program) {
  const analysis::Provenance provenance(kernel);
  const auto isDouble = [&](Value value) { return kernel.typeOf(value) == Type::F64; };
  const auto isShared = [&](analysis::Object object) {
    return object.kind == analysis::Object::Kind::Variable && analysis::isShared(kernel.variables[object.index]);
  };
  walk(kernel, kernel.body, [&](OpId id) {
    const Op& op = kernel[id];
    const auto lacks = [&](std::string_view feature, const char* fix, std::string_view who = "the Ascend 950") {
      refuse("unsupported_op", fmt::format("{}, which {} lacks", feature, who), fix, program, op.location);
    };
    // A constant has no line of its own.
    const bool makesDouble = !op.operands.empty() && !op.has(Construct) && std::ranges::any_of(op.results, isDouble);
    if (makesDouble || std::ranges::any_of(op.operands, isDouble))
      lacks("`double`", "compute in `float`, and write constants such as 0.5 as 0.5f");
    if (op.opcode == GridBarrier) lacks("a barrier for the whole grid", "split the kernel in two at the barrier");
    if (op.opcode == Allocate || op.opcode == Free) lacks("a heap on the device", "pass a workspace from the host");
    if (op.opcode == Clock) lacks("a clock", "time the kernel from the host", "the ascendc back end");
    if (op.opcode == Print) lacks("`printf`", "remove it, or write the values to a tensor", "the ascendc back end");
    if (op.opcode == GlobalAddress && !program.globals[op.immediate].relocations.empty())
      lacks("a variable that starts as the address of another", "hold an index instead", "the ascendc back end");
    if (isReadModifyWrite(op.opcode) && accessSize(kernel, op) == 8 &&
        std::ranges::any_of(provenance.of(op.operands[0]), isShared))
      lacks("64-bit atomics in shared memory", "use 32 bits, or keep the value in global memory");
  });
}

void refuseWaiting(const Kernel& kernel, const Program& program) {
  const std::unordered_set<OpId> loops = analysis::findWaitingLoops(kernel);
  walk(kernel, kernel.body, [&](OpId id) {
    if (!loops.contains(id)) return;
    refuse("unsupported_op",
           "a loop that may wait for another thread, such as a spin lock, which can hang the Ascend 950",
           "use one atomic, a compare-and-swap that retries with the value it found, a barrier or a second kernel",
           program, locationOf(kernel, id));
  });
}

void requireRoom(const Kernel& kernel, const Program& program, Dim3 block) {
  const auto require = [&](uint64_t needed, uint64_t limit, std::string_view what, const char* fix, Location location) {
    if (needed <= limit) return;
    refuse("exceeds_limit", fmt::format("{} {}, and the Ascend 950 allows {}", needed, what, limit), fix, program,
           location);
  };
  require(block.count(), kMostThreads, "threads in a block", "use smaller blocks", {});

  struct Space {
    uint64_t bytes = 0;
    Variable largest;
  } shared, stack;
  for (const Variable& variable : kernel.variables) {
    Space& space = analysis::isShared(variable) ? shared : stack;
    space.bytes = roundUp(space.bytes, variable.alignment) + variable.size;
    if (variable.size > space.largest.size) space.largest = variable;
  }
  require(shared.bytes, kMostSharedBytes, "bytes of shared memory", "use smaller tiles", shared.largest.location);
  require(stack.bytes, kMostStackBytes, "bytes of stack for each thread",
          "move large local arrays to shared or global memory, and rewrite recursion as a loop",
          stack.largest.location);
}

}  // namespace rewarp::ascendc::simt
