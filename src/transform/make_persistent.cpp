#include "transform/make_persistent.h"

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/provenance.h"
#include "analysis/uniformity.h"
#include "analysis/waiting.h"
#include "ir/barriers.h"
#include "ir/builder.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

namespace rewarp::transform {

using namespace ir;

namespace {

using Axes = std::array<Value, 3>;

Value widen(Builder& out, Value value) { return out.emit(Opcode::ZExt, Type::I64, {value}); }

Axes positionOf(Builder& out, Value index, const Axes& extents) {
  Axes position;
  for (size_t axis = 0; axis < position.size(); ++axis) {
    const Value extent = widen(out, extents[axis]);
    position[axis] = out.emit(Opcode::Trunc, Type::I32, {out.emit(Opcode::URem, {index, extent})});
    index = out.emit(Opcode::UDiv, {index, extent});
  }
  return position;
}

/// Makes the ops in `turn` run as the block at `position`, and leave `turn` where they would end the thread.
void confine(Kernel& kernel, OpId turn, const Axes& position, const Axes& extents) {
  ValueMap replacements;
  walk(kernel, turn, [&](OpId id) {
    Op& op = kernel[id];
    if (op.opcode == Opcode::BlockId) replacements[op.result()] = position[op.immediate];
    if (op.opcode == Opcode::GridDim) replacements[op.result()] = extents[op.immediate];
    if (op.opcode != Opcode::Exit && op.opcode != Opcode::Unreachable) return;
    op.opcode = Opcode::Break;
    op.target = turn;
  });
  replaceUses(kernel, kernel[turn].regions[0], replacements);
}

}  // namespace

std::optional<OpId> findObstacleToPersistence(const Kernel& kernel) {
  const analysis::Uniformity uniformity(kernel);
  const std::unordered_set<OpId> waiting = analysis::findWaitingLoops(kernel);
  bool someHaveLeft = false;
  const auto noteExit = [&](OpId id) { someHaveLeft |= kernel[id].opcode == Opcode::Exit && uniformity.diverges(id); };

  std::optional<OpId> obstacle;
  walk(kernel, kernel.body, [&](OpId id) {
    const Op& op = kernel[id];
    // An exit at the end of one iteration comes before the start of the next.
    op.opcode == Opcode::Loop ? walk(kernel, id, noteExit) : noteExit(id);
    const bool missesThreads = op.has(BlockWide | WarpWide) && (someHaveLeft || !uniformity.isConvergent(id));
    const bool waits = op.opcode == Opcode::GridBarrier || isNamedBarrier(op.opcode) || waiting.contains(id);
    if (!obstacle && (missesThreads || waits)) obstacle = id;
  });
  return obstacle;
}

void makePersistent(Kernel& kernel) {
  Axes extents;
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    extents[axis] = kernel.addParameter({.name = std::string("grid_") + "xyz"[axis]}, Type::I32);
  }
  std::vector<OpId> work = std::exchange(kernel.body.ops, {});
  Builder out(kernel, kernel.body.ops, kernel.location);
  Value count = widen(out, extents[0]);
  for (const Value extent : {extents[1], extents[2]}) count = out.emit(Opcode::Mul, {count, widen(out, extent)});
  const Value stride = widen(out, out.leaf(Opcode::GridDim, 0));
  const OpId loop = out.loop({widen(out, out.leaf(Opcode::BlockId, 0))});
  out.emit(Opcode::Exit);

  Builder body = out.inside(loop);
  const Value index = kernel[loop].regions[0].parameters[0];
  const OpId test = body.ifElse(body.emit(Opcode::ULt, {index, count}));
  body.inside(test, 0).breakFrom(test);
  body.inside(test, 1).breakFrom(loop);
  const Axes position = positionOf(body, index, extents);
  const OpId turn = body.block();
  kernel[turn].regions[0].ops = std::move(work);
  confine(kernel, turn, position, extents);
  // The next block takes over the shared memory.
  if (std::ranges::any_of(kernel.variables, analysis::isShared)) body.emit(Opcode::Barrier);
  body.continueWith(loop, {body.emit(Opcode::Add, {index, stride})});
}

}  // namespace rewarp::transform
