#include <fmt/core.h>

#include "backend/ptx/codegen/body.h"
#include "ir/warp.h"

namespace rewarp::nvptx {
namespace {

using enum ir::Opcode;
using llvm::Value;
using Effect = Unit::Effect;

/// A word at a time.
Value* shuffle(Body& body, const ir::Op& op, llvm::ArrayRef<Value*> x) {
  constexpr const char* kModes[] = {"idx", "up", "down", "bfly"};
  llvm::IRBuilder<>& b = body.b;
  Value* groupBits = b.CreateAnd(b.CreateSub(b.getInt32(ir::kWarpSize), x[3]), ir::kWarpSize - 1);
  Value* control = b.CreateOr(b.CreateShl(groupBits, 8), op.opcode == ShuffleUp ? 0 : ir::kWarpSize - 1);
  const std::string text = fmt::format("shfl.sync.{}.b32 $0, $1, $2, $3, $4;",
                                       kModes[static_cast<int>(op.opcode) - static_cast<int>(ShuffleIndex)]);

  const unsigned width = bitWidth(body.kernel.typeOf(op.result()));
  Value* bits = b.CreateBitOrPointerCast(x[1], b.getIntNTy(width));
  Value* result = nullptr;
  for (unsigned low = 0; low < width; low += 32) {
    Value* own = b.CreateZExtOrTrunc(b.CreateLShr(bits, low), b.getInt32Ty());
    Value* other = body.unit.inlinePtx(text, own->getType(), {own, x[2], control, x[0]}, Effect::Convergent)[0];
    other = b.CreateZExtOrTrunc(other, bits->getType());
    result = low == 0 ? other : b.CreateOr(result, b.CreateShl(other, low));
  }
  return b.CreateBitOrPointerCast(result, x[1]->getType());
}

}  // namespace

void emitCollective(Body& body, ir::OpId id) {
  const ir::Op& op = body.kernel[id];
  std::vector<Value*> x;
  x.reserve(op.operands.size());
  for (const ir::Value operand : op.operands) x.push_back(body[operand]);
  const auto emit = [&](const std::string& text) {
    const std::vector<llvm::Type*> results(op.results.size(), body.b.getInt32Ty());
    for (Value* result : body.unit.inlinePtx(text, results, x, Effect::Convergent)) body[op.result()] = result;
  };
  if (body.selection.waits.contains(id)) body.unit.inlinePtx("cp.async.wait_all;", {}, {}, Effect::Convergent);
  // `bar` promises that the whole warp arrives as one.
  const char* barrier = body.selection.divergent.contains(id) && body.unit.architecture.isVolta() ? "barrier" : "bar";
  switch (op.opcode) {
    case Barrier: return emit(fmt::format("{}.sync 0;", barrier));
    case BarrierCount: return emit(fmt::format("{}.red.popc.u32 $0, 0, $1;", barrier));
    case NamedBarrier: return emit(fmt::format("{}.sync $0, $1;", barrier));
    case NamedArrive: return emit(fmt::format("{}.arrive $0, $1;", barrier));
    case SyncWarp: return emit("bar.warp.sync $0;");
    case Ballot: return emit("vote.sync.ballot.b32 $0, $2, $1;");
    case MatchAny: return emit(fmt::format("match.any.sync.b{} $0, $2, $1;", x[1]->getType()->getScalarSizeInBits()));
    case ActiveMask: return emit("activemask.b32 $0;");
    case GridBarrier: internalError("lowering has left a `grid_barrier`");
    default: body[op.result()] = shuffle(body, op, x);
  }
}

}  // namespace rewarp::nvptx
