#include "frontend/cuda/memory_intrinsics.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

#include "frontend/cuda/builtins.h"

namespace rewarp::frontend {
namespace {

using llvm::Instruction;
using llvm::Value;
using Scalars = llvm::SmallVector<Scalar>;

constexpr size_t kMaxUnrolledAccesses = 64;

bool collectScalars(Scalar object, const llvm::DataLayout& layout, size_t limit, Scalars& scalars) {
  if (auto* record = llvm::dyn_cast<llvm::StructType>(object.type)) {
    if (record->isOpaque() || (record->hasName() && record->getName().starts_with("union."))) return false;
    for (unsigned i = 0; i < record->getNumElements(); ++i) {
      llvm::Type* type = record->getElementType(i);
      const bool isBytes = (type->isArrayTy() ? type->getArrayElementType() : type)->isIntegerTy(8);
      // An empty struct is one byte.
      const Scalar member{type, object.offset + layout.getStructLayout(record)->getElementOffset(i),
                          isBytes && (type->isArrayTy() || i + 1 == record->getNumElements())};
      if (!collectScalars(member, layout, limit, scalars)) return false;
    }
    return true;
  }
  if (auto* array = llvm::dyn_cast<llvm::ArrayType>(object.type)) {
    Scalar element{array->getElementType(), object.offset, object.mayBePadding};
    for (uint64_t i = 0; i < array->getNumElements(); ++i, element.offset += layout.getTypeAllocSize(element.type)) {
      if (!collectScalars(element, layout, limit, scalars)) return false;
    }
    return true;
  }
  scalars.push_back(object);
  return scalarType(object.type) && scalars.size() <= limit;
}

bool isImmutable(const Value* object) {
  if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(object)) return global->isConstant();
  const auto* parameter = llvm::dyn_cast<llvm::Argument>(object);
  return parameter && parameter->hasByValAttr() &&
         parameter->getParent()->getCallingConv() == llvm::CallingConv::PTX_Kernel;
}

/// The copy that fills `variable`, if nothing else may write it.
llvm::MemCpyInst* onlyWrite(llvm::AllocaInst& variable) {
  llvm::MemCpyInst* write = nullptr;
  llvm::SmallSetVector<Value*, 16> pointers;
  pointers.insert(&variable);
  for (size_t i = 0; i < pointers.size(); ++i) {
    for (llvm::Use& use : pointers[i]->uses()) {
      llvm::User* user = use.getUser();
      auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(user);
      if (llvm::isa<llvm::GetElementPtrInst, llvm::PHINode, llvm::SelectInst>(user)) {
        pointers.insert(user);
      } else if (copy && &use == &copy->getRawDestUse()) {
        if (write || use.get() != &variable) return nullptr;
        write = copy;
      } else if (!copy && !llvm::isa<llvm::LoadInst, llvm::ICmpInst>(user)) {
        return nullptr;
      }
    }
  }
  return write;
}

void forwardCopy(llvm::AllocaInst& variable) {
  llvm::MemCpyInst* copy = onlyWrite(variable);
  if (!copy || !variable.isStaticAlloca()) return;
  const llvm::DataLayout& layout = variable.getDataLayout();
  const std::optional<llvm::APInt> length = copy->getLengthInBytes();
  if (!length || *length != variable.getAllocationSize(layout)->getFixedValue()) return;

  llvm::APInt offset(64, 0);
  Value* original = copy->getRawSource()->stripAndAccumulateConstantOffsets(layout, offset, true);
  if (!isImmutable(original)) return;
  if (llvm::commonAlignment(original->getPointerAlignment(layout), offset.getZExtValue()) < variable.getAlign()) {
    return;
  }
  llvm::IRBuilder<> builder(&variable);
  variable.replaceAllUsesWith(
      builder.CreatePtrAdd(builder.CreateAddrSpaceCast(original, variable.getType()), builder.getInt(offset)));
  copy->eraseFromParent();
}

/// What the source last took `pointer` to point to. Null if there is no telling.
llvm::Type* pointeeOf(const Value* pointer) {
  if (const auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastOperator>(pointer)) return pointeeOf(cast->getOperand(0));
  if (const auto* element = llvm::dyn_cast<llvm::GEPOperator>(pointer)) {
    return element->getResultElementType()->isIntegerTy(8) ? nullptr : element->getResultElementType();
  }
  if (const auto* local = llvm::dyn_cast<llvm::AllocaInst>(pointer)) return local->getAllocatedType();
  if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(pointer)) return global->getValueType();
  if (const auto* parameter = llvm::dyn_cast<llvm::Argument>(pointer)) return parameter->getParamByValType();
  return nullptr;
}

class Expansion {
 public:
  explicit Expansion(llvm::MemIntrinsic& call)
      : call_(call),
        transfer_(llvm::dyn_cast<llvm::MemTransferInst>(&call)),
        layout_(call.getDataLayout()),
        builder_(&call) {
    if (const std::optional<llvm::APInt> length = call.getLengthInBytes()) length_ = length->getZExtValue();
    for (const Value* pointer : {call.getRawDest(), transfer_ ? transfer_->getRawSource() : nullptr}) {
      llvm::Type* type = pointer ? pointeeOf(pointer) : nullptr;
      while (type && type->isArrayTy()) type = type->getArrayElementType();
      if (type) pointees_.push_back(type);
    }
  }

  void run() {
    llvm::Type* word = chooseWord();
    const uint64_t step = layout_.getTypeAllocSize(word);
    if (const std::optional<Scalars> members = membersMoved()) {
      unroll(*members);
    } else if (length_ && *length_ / step <= kMaxUnrolledAccesses) {
      unroll(*scalarsOf(llvm::ArrayType::get(word, *length_ / step), layout_, kMaxUnrolledAccesses));
    } else {
      loop(word, step);
    }
    call_.eraseFromParent();
  }

 private:
  /// The members of the structs that are copied whole. Their padding stays behind, since it may never have been
  /// written.
  std::optional<Scalars> membersMoved() const {
    for (llvm::Type* type : pointees_) {
      const uint64_t size = layout_.getTypeAllocSize(type);
      if (!type->isStructTy() || !length_ || size == 0 || *length_ % size != 0) continue;
      auto members = scalarsOf(llvm::ArrayType::get(type, *length_ / size), layout_, kMaxUnrolledAccesses);
      if (!members) continue;
      uint64_t covered = 0;
      for (const Scalar& member : *members) covered += layout_.getTypeAllocSize(member.type);
      const bool isTyped = pointees_.size() == 2 && pointees_[0] == pointees_[1];
      if (covered == *length_ || isTyped) return members;
    }
    return std::nullopt;
  }

  /// The type of the elements moved, or else the widest integer up to 32 bits that the addresses allow.
  llvm::Type* chooseWord() {
    if (!length_) return builder_.getInt8Ty();
    for (llvm::Type* type : pointees_) {
      if (scalarType(type) && *length_ % layout_.getTypeAllocSize(type) == 0) return type;
    }
    llvm::Align alignment = std::min(llvm::Align(4), call_.getDestAlign().valueOrOne());
    if (transfer_) alignment = std::min(alignment, transfer_->getSourceAlign().valueOrOne());
    return builder_.getIntNTy(8 * llvm::commonAlignment(alignment, *length_).value());
  }

  /// `multiple` divides `offset`, and so settles how much of the call's alignment is left there.
  Value* read(llvm::Type* type, Value* offset, uint64_t multiple) {
    if (transfer_) {
      return builder_.CreateAlignedLoad(type, builder_.CreatePtrAdd(transfer_->getRawSource(), offset),
                                        llvm::commonAlignment(transfer_->getSourceAlign().valueOrOne(), multiple),
                                        call_.isVolatile());
    }
    const unsigned width = layout_.getTypeSizeInBits(type);
    Value* byte = builder_.CreateZExt(llvm::cast<llvm::MemSetInst>(call_).getValue(), builder_.getIntNTy(width));
    Value* bits = builder_.CreateMul(byte, builder_.getInt(llvm::APInt::getSplat(width, llvm::APInt(8, 1))));
    return builder_.CreateBitOrPointerCast(bits, type);
  }

  void write(Value* value, Value* offset, uint64_t multiple) {
    builder_.CreateAlignedStore(value, builder_.CreatePtrAdd(call_.getRawDest(), offset),
                                llvm::commonAlignment(call_.getDestAlign().valueOrOne(), multiple), call_.isVolatile());
  }

  /// Every load comes before any store, so the ranges may overlap.
  void unroll(const Scalars& scalars) {
    llvm::SmallVector<Value*> values;
    for (const Scalar& scalar : scalars) {
      values.push_back(read(scalar.type, builder_.getInt64(scalar.offset), scalar.offset));
    }
    for (const auto& [scalar, value] : llvm::zip(scalars, values)) {
      write(value, builder_.getInt64(scalar.offset), scalar.offset);
    }
  }

  void loop(llvm::Type* word, uint64_t step) {
    Value* length = builder_.CreateZExt(call_.getLength(), builder_.getInt64Ty());
    llvm::BasicBlock* before = call_.getParent();
    llvm::BasicBlock* header = before->splitBasicBlock(&call_);
    llvm::BasicBlock* after = header->splitBasicBlock(&call_);
    llvm::BasicBlock* body = llvm::BasicBlock::Create(call_.getContext(), "", after->getParent(), after);
    header->getTerminator()->eraseFromParent();

    builder_.SetInsertPoint(header);
    llvm::PHINode* done = builder_.CreatePHI(builder_.getInt64Ty(), 2);
    builder_.CreateCondBr(builder_.CreateICmpULT(done, length), body, after);

    builder_.SetInsertPoint(body);
    Value* next = builder_.CreateAdd(done, builder_.getInt64(step));
    Value* offset = done;
    if (llvm::isa<llvm::MemMoveInst>(call_)) {
      Value* isBackward = builder_.CreateICmpUGT(call_.getRawDest(), transfer_->getRawSource());
      offset = builder_.CreateSelect(isBackward, builder_.CreateSub(length, next), done);
    }
    write(read(word, offset, step), offset, step);
    builder_.CreateBr(header);
    done->addIncoming(builder_.getInt64(0), before);
    done->addIncoming(next, body);
  }

  llvm::MemIntrinsic& call_;
  llvm::MemTransferInst* transfer_;  ///< Null for memset.
  const llvm::DataLayout& layout_;
  llvm::IRBuilder<> builder_;
  std::optional<uint64_t> length_;
  llvm::SmallVector<llvm::Type*, 2> pointees_;
};

}  // namespace

std::optional<Scalars> scalarsOf(llvm::Type* type, const llvm::DataLayout& layout, size_t limit) {
  Scalars scalars;
  if (!collectScalars({type, 0}, layout, limit, scalars)) return std::nullopt;
  return scalars;
}

void forwardReadOnlyCopies(llvm::Function& function) {
  llvm::SmallVector<llvm::AllocaInst*> variables;
  for (Instruction& instruction : function.getEntryBlock()) {
    if (auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) variables.push_back(variable);
  }
  for (llvm::AllocaInst* variable : variables) forwardCopy(*variable);
}

void expandMemoryIntrinsics(llvm::Function& function) {
  llvm::SmallVector<llvm::MemIntrinsic*> calls;
  for (Instruction& instruction : llvm::instructions(function)) {
    if (auto* call = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) calls.push_back(call);
  }
  for (llvm::MemIntrinsic* call : calls) Expansion(*call).run();
}

}  // namespace rewarp::frontend
