#include "backend/cpu/codegen/tallies.h"

#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace rewarp::cpu {
namespace {

using llvm::Value;

/// Each call of the code clears and scans them all.
constexpr uint64_t kSlots = 2048;
/// The address in a free slot. Null would hide the fault of an addition there.
constexpr uint8_t kFreeByte = 0xff;

/// The table for one type of addend.
class Table {
 public:
  Table(Function& f, llvm::Type* type)
      : f_(f),
        b_(f.b),
        type_(type),
        layout_(llvm::StructType::get(llvm::ArrayType::get(b_.getPtrTy(), kSlots), llvm::ArrayType::get(type, kSlots))),
        operation_(type->isFloatingPointTy() ? llvm::AtomicRMWInst::FAdd : llvm::AtomicRMWInst::Add) {
    llvm::AllocaInst*& memory = f.tallies[type];
    if (memory == nullptr) {
      memory = f.newVariable(layout_);
      llvm::IRBuilder<> entry(memory->getParent(), memory->getParent()->getFirstNonPHIOrDbgOrAlloca());
      entry.CreateMemSet(memory, entry.getInt8(kFreeByte), kSlots * sizeof(void*), memory->getAlign());
    }
    memory_ = memory;
  }

  void add(Value* address, Value* addend) {
    const uint64_t bytes = type_->getScalarSizeInBits() / 8;
    Value* element = b_.CreateLShr(b_.CreatePtrToInt(address, b_.getInt64Ty()), llvm::Log2_64(bytes));
    Value* slot = b_.CreateAnd(element, kSlots - 1);
    const auto join = [&] {
      return Values{llvm::buildAtomicRMWValue(operation_, b_, b_.CreateLoad(type_, sumIn(slot)), addend)};
    };
    const auto displace = [&] {
      send(slot);
      b_.CreateStore(address, addressIn(slot));
      return Values{addend};
    };
    Value* holds = b_.CreateICmpEQ(b_.CreateLoad(b_.getPtrTy(), addressIn(slot)), address);
    Value* sum = f_.branch(holds, join, displace)[0];
    b_.CreateStore(sum, sumIn(slot));
  }

  void send(Value* slot) {
    Value* address = b_.CreateLoad(b_.getPtrTy(), addressIn(slot));
    const auto update = [&] {
      b_.CreateAtomicRMW(operation_, address, b_.CreateLoad(type_, sumIn(slot)), {}, llvm::AtomicOrdering::Monotonic);
      return Values{};
    };
    Value* free = b_.getInt(llvm::APInt::getSplat(64, llvm::APInt(8, kFreeByte)));
    f_.branch(b_.CreateICmpNE(b_.CreatePtrToInt(address, b_.getInt64Ty()), free), update, [] { return Values{}; });
  }

 private:
  Value* addressIn(Value* slot) { return b_.CreateGEP(layout_, memory_, {b_.getInt32(0), b_.getInt32(0), slot}); }
  Value* sumIn(Value* slot) { return b_.CreateGEP(layout_, memory_, {b_.getInt32(0), b_.getInt32(1), slot}); }

  Function& f_;
  llvm::IRBuilder<>& b_;
  llvm::Type* type_;
  llvm::Type* layout_;
  const llvm::AtomicRMWInst::BinOp operation_;
  Value* memory_ = nullptr;
};

}  // namespace

void tally(Function& f, Value* address, Value* addend) { Table(f, addend->getType()).add(address, addend); }

void flushTallies(Function& f) {
  for (llvm::Type* type : llvm::make_first_range(f.tallies))
    f.countedLoop(f.b.getInt64(0), f.b.getInt64(kSlots), 1, [&](Value* slot) { Table(f, type).send(slot); });
}

}  // namespace rewarp::cpu
