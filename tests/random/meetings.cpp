#include "ir/walk.h"
#include "ir/warp.h"
#include "writer.h"

namespace rewarp::testing {

using namespace ir;
using enum Opcode;

bool Writer::gridIsWhole() const {
  return !result_.isModest && open_.empty() &&
         !ir::anyOp(kernel_, kernel_.body, [](const Op& op) { return op.opcode == Exit; });
}

bool Writer::warpsPairUp() const { return blockSize_ % (2 * kWarpSize) == 0 && !exitsApart_; }

void Writer::meetFromAfar() {
  if (gridIsWhole() && !oneIn(3)) return exchangeAcrossGrid();
  if (warpsPairUp() && !oneIn(3)) return exchangeBetweenWarps();
  meetAcrossIterations();
}

void Writer::meetInEveryWay() {
  if (gridIsWhole()) exchangeAcrossGrid();
  if (warpsPairUp()) exchangeBetweenWarps();
  drawTicket();
  meetAcrossIterations();
}

void Writer::exchangeAcrossGrid() {
  const Value words = outputArea(4 * uint64_t{threadCount_});
  const auto exchange = [&](Value step) {
    store(words, global_, op(Add, pick(Type::I32), step));
    out_.emit(GridBarrier);
    observe(remember(load(words, op(URem, pick(Type::I32), threadCount_), Type::I32)));
    out_.emit(GridBarrier);
  };
  if (oneIn(2)) return exchange(i32(0));
  countedLoop(i32(0), op(Or, op(And, count_, 2), 1), Add, i32(1), exchange);
}

/// Each pair of warps has two barriers. Either both warps write, or one hands over and waits to be told to go on.
void Writer::exchangeBetweenWarps() {
  const Value words = outputArea(4 * uint64_t{threadCount_});
  const Value full = op(Mul, op(UDiv, thread_, 2 * kWarpSize), 2);
  const Value empty = op(Add, full, 1);
  const auto meet = [&](Opcode opcode, Value barrier) { out_.emit(opcode, {barrier, i32(2 * kWarpSize)}); };
  const bool bothWrite = oneIn(3);
  const Value writes = op(Eq, op(And, thread_, kWarpSize), oneIn(2) ? 0 : kWarpSize);
  countedLoop(i32(0), op(Add, op(And, count_, 7), 1 + below(20)), Add, i32(1), [&](Value step) {
    const auto write = [&] { store(words, global_, op(Add, pick(Type::I32), step)); };
    const auto read = [&] { observe(load(words, op(Xor, global_, kWarpSize + below(kWarpSize)), Type::I32)); };
    if (bothWrite) {
      write(), meet(NamedBarrier, full), read(), meet(NamedBarrier, empty);
      return;
    }
    when(writes, [&] { write(), meet(NamedArrive, full), meet(NamedBarrier, empty); });
    when(out_.logicalNot(writes), [&] { meet(NamedBarrier, full), read(), meet(NamedArrive, empty); });
  });
  out_.emit(Barrier);
}

/// Every lane votes equally often, but in an iteration or a loop of its own.
void Writer::meetAcrossIterations() {
  const Value turn = op(And, pick(Type::I32), 3);
  const auto vote = [&](Value step) {
    observe(out_.emit(MatchAny, {i32(UINT32_MAX), op(And, op(Add, pick(Type::I32), step), 3)}));
  };
  if (oneIn(2)) {
    const Value end = op(Or, count_, 3);
    return countedLoop(i32(0), op(Add, op(And, end, 7), 1), Add, i32(1),
                       [&](Value step) { when(op(Eq, step, turn), [&] { vote(step); }); });
  }
  countedLoop(i32(0), turn, Add, i32(1), vote);
  countedLoop(turn, i32(3), Add, i32(1), vote);
}

}  // namespace rewarp::testing
