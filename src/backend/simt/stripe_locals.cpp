#include "backend/simt/stripe_locals.h"

#include <algorithm>

#include "analysis/provenance.h"
#include "ir/expand.h"
#include "ir/memory.h"
#include "support/rounding.h"

namespace rewarp::simt {
namespace {

using analysis::Object;
using ir::Opcode;
using ir::Type;
using ir::Value;

class LocalStriper {
 public:
  LocalStriper(ir::Kernel& kernel, uint32_t threads, uint32_t blockThreads)
      : kernel_(kernel), threads_(threads), wraps_(threads < blockThreads), provenance_(kernel) {}

  void run() {
    chooseStripes();
    expandOps(kernel_, [&](ir::Builder& b, ir::Op& op) -> Value {
      if (op.opcode == Opcode::Address && isLocal(op.immediate) && stripes_[op.immediate] == 0) {
        const Value offset = b.withConstant(Opcode::Mul, thread(b), paddedSize(op.immediate));
        return b.emit(Opcode::PtrAdd, {b.leaf(Opcode::Address, op.immediate), offset});
      }
      if (op.has(ir::Reads | ir::Writes)) interleave(b, op);
      return {};
    });
    for (uint32_t i = 0; i < kernel_.variables.size(); ++i) {
      if (!isLocal(i)) continue;
      kernel_.variables[i].size = paddedSize(i) * threads_;
      kernel_.variables[i].space = ir::Variable::Space::Striped;
    }
  }

 private:
  bool isLocal(uint64_t variable) const { return kernel_.variables[variable].space == ir::Variable::Space::Local; }

  uint64_t paddedSize(uint64_t index) const {
    const ir::Variable& variable = kernel_.variables[index];
    const uint64_t unit = std::max(variable.alignment, stripes_[index]);
    return roundUp(variable.size, unit);
  }

  /// A stripe is as wide as the widest access. That needs every access to be known, and none to straddle two stripes.
  void chooseStripes() {
    for (uint32_t i = 0; i < kernel_.variables.size(); ++i) {
      stripes_.push_back(isLocal(i) && !provenance_.escapes({Object::Kind::Variable, i}) ? 1 : 0);
    }
    ir::walk(kernel_, kernel_.body, [&](ir::OpId id) {
      const ir::Op& op = kernel_[id];
      if (!op.has(ir::Reads | ir::Writes | ir::Observable) || op.operands.empty()) return;
      const std::vector<Object>& objects = provenance_.of(op.operands[0]);
      const bool known =
          !op.has(ir::Observable) && objects.size() == 1 && op.access.alignment >= ir::accessSize(kernel_, op);
      for (const Object object : objects) {
        if (object.kind != Object::Kind::Variable || stripes_[object.index] == 0) continue;
        stripes_[object.index] = known ? std::max(stripes_[object.index], ir::accessSize(kernel_, op)) : 0;
      }
    });
  }

  Value thread(ir::Builder& b) const {
    const Value id = b.leaf(Opcode::ThreadId, 0);
    return b.emit(Opcode::ZExt, Type::I64, {wraps_ ? b.withConstant(Opcode::And, id, threads_ - 1) : id});
  }

  Value offsetOf(ir::Builder& b, Value pointer, Value base) const {
    if (kernel_.definition(pointer, Opcode::Address) != nullptr) return b.constant(Type::I64, 0);
    if (const ir::Op* op = kernel_.definition(pointer, Opcode::PtrAdd)) {
      return b.emit(Opcode::Add, {offsetOf(b, op->operands[0], base), op->operands[1]});
    }
    return b.emit(Opcode::Sub,
                  {b.emit(Opcode::Bitcast, Type::I64, {pointer}), b.emit(Opcode::Bitcast, Type::I64, {base})});
  }

  /// Pointers into an interleaved variable stay as if there were one thread, and each access translates its own.
  void interleave(ir::Builder& b, ir::Op& op) const {
    const std::vector<Object>& objects = provenance_.of(op.operands[0]);
    if (objects.size() != 1 || objects[0].kind != Object::Kind::Variable) return;
    const uint32_t stripe = stripes_[objects[0].index];
    if (stripe == 0) return;

    const Value base = b.leaf(Opcode::Address, objects[0].index);
    const Value offset = offsetOf(b, op.operands[0], base);
    const Value within = b.withConstant(Opcode::And, offset, ir::accessSize(kernel_, op) == stripe ? 0 : stripe - 1);
    const Value row = b.withConstant(Opcode::Mul, b.emit(Opcode::Sub, {offset, within}), threads_);
    const Value column = b.withConstant(Opcode::Mul, thread(b), stripe);
    op.operands[0] =
        b.emit(Opcode::PtrAdd, {b.emit(Opcode::PtrAdd, {base, b.emit(Opcode::Add, {row, within})}), column});
    op.access.alignment = ir::accessSize(kernel_, op);
  }

  ir::Kernel& kernel_;
  const uint32_t threads_;
  const bool wraps_;
  const analysis::Provenance provenance_;
  std::vector<uint32_t> stripes_;  ///< In bytes, for each variable; 0 where each thread's copy stays in one piece.
};

}  // namespace

void stripeLocals(ir::Kernel& kernel, uint32_t threads, uint32_t blockThreads) {
  LocalStriper(kernel, threads, blockThreads).run();
}

}  // namespace rewarp::simt
