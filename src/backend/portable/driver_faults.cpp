#include "backend/portable/driver_faults.h"

#include <fmt/core.h>

#include <utility>

#include "backend/portable/keep_in_step.h"
#include "backend/simt/patterns.h"
#include "ir/expand.h"

namespace rewarp::portable {

using namespace ir;
using enum Opcode;

namespace {

/// The same number, by way of a zero that comes from the launch: no grid is 65,536 blocks tall.
Value hidden(Builder& b, Value value) {
  const Type type = b.kernel().typeOf(value);
  const Value zero = simt::toBits(b, b.withConstant(LShr, b.leaf(GridDim, 1), 16), integerLike(type));
  return simt::fromBits(b, b.emit(Xor, {simt::toBits(b, value, integerLike(type)), zero}), type);
}

}  // namespace

void detectCutLoops(Kernel& kernel, device::LogWriter& log) {
  OpId first;
  walk(kernel, kernel.body, [&](OpId id) {
    if (!first && kernel[id].opcode == Loop) first = id;
  });
  if (!first) return;
  gatherExits(kernel, 0);
  kernel.body.ops.pop_back();
  Builder b(kernel, kernel.body.ops, kernel[first].location.line != 0 ? kernel[first].location : kernel.location);

  // The driver can neither count the iterations nor tell the result from the test, so the loop stays.
  const Value extent = b.withConstant(Or, b.leaf(GridDim, 1), 1U << 31);
  const OpId loop = b.loop({extent, b.constant(Type::I32, 0)}, {{Type::I32}});
  Builder body = b.inside(loop);
  const Value rest = kernel[loop].regions[0].parameters[0];
  const Value turns = body.withConstant(Add, kernel[loop].regions[0].parameters[1], 1);
  const OpId done = body.ifElse(body.withConstant(Eq, rest, 0));
  body.inside(done, 0).breakFrom(loop, {turns});
  body.inside(done, 1).breakFrom(done);
  body.continueWith(loop, {body.withConstant(LShr, rest, 8), turns});

  simt::when(b, b.withConstant(Ne, kernel[loop].result(), 5), [&](Builder& then) {
    log.fail(then, Failure::Unsupported,
             {.code = "exceeds_limit",
              .message = fmt::format(
                  "a thread of `{}` needs more than the 65,535 loop iterations that Mesa's software driver allows",
                  kernel.name),
              .suggestedFix = "use smaller sizes, a GPU, or the opencl or cpu back end"});
  });
  b.emit(Exit);
}

void addIdleBreaks(Kernel& kernel) {
  std::vector<OpId> loops;
  walk(kernel, kernel.body, [&](OpId id) {
    if (kernel[id].opcode == Loop && anyOpHas(kernel, id, Reads | Writes)) loops.push_back(id);
  });
  for (const OpId loop : loops) {
    std::vector<OpId> start;
    Builder b(kernel, start, kernel[loop].location);
    // No grid is so tall. The driver would drop a test that an outer loop has made already.
    const OpId never = b.ifElse(b.withConstant(Eq, b.leaf(GridDim, 1), 0x10000 + loop.index));
    Builder then = b.inside(never, 0);
    std::vector<Value> zeros;
    for (const Value result : kernel[loop].results) zeros.push_back(then.constant(kernel.typeOf(result), 0));
    then.breakFrom(loop, std::move(zeros));
    b.inside(never, 1).breakFrom(never);
    std::vector<OpId>& body = kernel[loop].regions[0].ops;
    body.insert(body.begin(), start.begin(), start.end());
  }
}

void hideZeros(Kernel& kernel) {
  expandOps(kernel, [&](Builder& b, const Op& op) -> Value {
    if (op.opcode != Fma && (op.opcode < FAdd || op.opcode > FDiv)) return {};
    std::vector<Value> operands = op.operands;
    for (size_t i = 0; i < operands.size(); ++i) {
      const bool isZero = kernel.constant(operands[i]) == 0 || kernel.definition(operands[i], Undef) != nullptr;
      if (isZero || (op.opcode == FSub && i == 1 && operands[0] == operands[1])) operands[i] = hidden(b, operands[i]);
    }
    return operands == op.operands ? Value{} : b.emit(op.opcode, operands);
  });
}

void hideAtomicOperands(Kernel& kernel) {
  expandOps(kernel, [&](Builder& b, Op& op) -> Value {
    if (!op.has(Reads) || !op.has(Writes)) return {};
    for (size_t i = 1; i < op.operands.size(); ++i) {
      if (!kernel.constant(op.operands[i])) op.operands[i] = hidden(b, op.operands[i]);
    }
    return {};
  });
}

void roundDoublesByFloor(Kernel& kernel) {
  expandOps(kernel, [&](Builder& b, const Op& op) -> Value {
    if ((op.opcode != FTrunc && op.opcode != Rint) || kernel.typeOf(op.result()) != Type::F64) return {};
    const Value x = op.operands[0];
    const Value below = b.emit(Floor, {x});
    const Value above = b.emit(Ceil, {x});
    if (op.opcode == FTrunc) return b.emit(Select, {b.emit(FLt, {x, b.real(Type::F64, 0)}), above, below});

    const Value half = b.real(Type::F64, 0.5);
    const Value fraction = b.emit(FSub, {x, below});
    const Value halved = b.emit(FMul, {below, half});
    const Value isOdd = b.emit(FLt, {b.emit(Floor, {halved}), halved});
    const Value goesUp = b.emit(Select, {isOdd, b.emit(FLe, {half, fraction}), b.emit(FLt, {half, fraction})});
    return b.emit(Select, {goesUp, above, below});
  });
}

}  // namespace rewarp::portable
