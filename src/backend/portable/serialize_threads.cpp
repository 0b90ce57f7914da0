#include "backend/portable/serialize_threads.h"

#include <functional>
#include <utility>

#include "backend/portable/keep_in_step.h"
#include "backend/simt/form_thread_loops.h"
#include "backend/simt/linearize_threads.h"
#include "backend/simt/make_resumable.h"
#include "backend/simt/narrow_thread_loops.h"
#include "backend/simt/stripe_locals.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "support/diagnostic.h"
#include "transform/tidy.h"

namespace rewarp::portable {

using namespace ir;
using enum Opcode;

namespace {

/// Appends a loop whose body `fill` makes, for each index below `count`.
void repeat(Builder& b, Value count, const std::function<void(Builder&, Value index)>& fill) {
  const OpId loop = b.loop({b.constant(Type::I32, 0)});
  const Value index = b.kernel()[loop].regions[0].parameters[0];
  Builder body = b.inside(loop);
  const OpId done = body.ifElse(body.emit(ULe, {count, index}));
  body.inside(done, 0).breakFrom(loop);
  body.inside(done, 1).breakFrom(done);
  fill(body, index);
  body.continueWith(loop, {body.withConstant(Add, index, 1)});
}

/// The `threads` op becomes a `block`, which its breaks then leave, in loops that count. One over a whole block goes
/// row by row, so that the driver's vectoriser sees consecutive addresses.
void countThreads(Builder& b, OpId threads, Dim3 block, ValueMap& replacements) {
  Kernel& kernel = b.kernel();
  const Value count = std::exchange(kernel[threads].operands, {}).front();
  kernel[threads].opcode = Block;
  const auto runThread = [&](Builder& body, Value thread) {
    walk(kernel, threads, [&](OpId id) {
      if (kernel[id].opcode == ThreadId) replacements[kernel[id].result()] = thread;
    });
    body.append(threads);
  };
  if (block.x == block.count() || kernel.constant(count) != block.count()) return repeat(b, count, runThread);
  repeat(b, b.constant(Type::I32, block.count() / block.x), [&](Builder& outer, Value row) {
    repeat(outer, outer.constant(Type::I32, block.x), [&](Builder& inner, Value column) {
      runThread(inner, inner.emit(Add, {inner.withConstant(Mul, row, block.x), column}));
    });
  });
}

}  // namespace

void serializeThreads(Kernel& kernel, Dim3 block) {
  const auto threads = static_cast<uint32_t>(block.count());
  simt::linearizeThreads(kernel, block, false);
  // What `converge` has passed through a thread's own slot no longer shows that it is uniform.
  while (!simt::barriersAreConvergent(kernel)) keepInStep(kernel);
  if (anyOpHas(kernel, kernel.body, BlockWide)) simt::stripeLocals(kernel, threads, threads);
  transform::tidy(kernel, Dim3{threads});
  simt::formThreadLoops(kernel, threads);
  if (anyOpHas(kernel, kernel.body, BlockWide)) internalError("a barrier is left in a loop over threads");
  simt::narrowThreadLoops(kernel);

  ValueMap replacements;
  walkRegions(kernel, kernel.body, [&](Region& region) {
    for (const OpId id : std::exchange(region.ops, {})) {
      Builder b(kernel, region.ops, kernel[id].location);
      kernel[id].opcode == Threads ? countThreads(b, id, block, replacements) : b.append(id);
    }
  });
  replaceUses(kernel, kernel.body, replacements);
  for (Variable& variable : kernel.variables) {
    if (variable.space == Variable::Space::Striped) variable.space = Variable::Space::Local;
  }
}

}  // namespace rewarp::portable
