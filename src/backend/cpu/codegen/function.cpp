#include "backend/cpu/codegen/function.h"

#include <algorithm>

#include "backend/cpu/abi.h"
#include "backend/cpu/codegen/resumption.h"
#include "backend/cpu/lower/gang.h"
#include "ir/walk.h"

namespace rewarp::cpu {
namespace {

using abi::kContextArgument;
using abi::kScratchArgument;
using ir::Opcode;

uint64_t parameterBit(analysis::Object object) {
  return object.kind == analysis::Object::Kind::Parameter && object.index < 64 ? uint64_t{1} << object.index : 0;
}

}  // namespace

Function::Function(llvm::Function& function, const ir::Kernel& kernel, const Variant& variant, const Machine& machine)
    : kernel(kernel),
      variant(variant),
      machine(machine),
      ranges(kernel, Dim3{variant.threads()}),
      provenance(kernel),
      b(function.getContext()),
      function_(function),
      homes_(kernel.valueCount()),
      used_(kernel.valueCount()) {
  function.addDereferenceableParamAttr(kContextArgument, sizeof(abi::Context));
  function.addParamAttr(kScratchArgument, llvm::Attribute::NoAlias);
  function.addParamAttr(kScratchArgument,
                        llvm::Attribute::getWithAlignment(b.getContext(), llvm::Align(abi::kScratchAlignment)));
  ir::walk(kernel, kernel.body, [&](ir::OpId id) {
    for (const ir::Value operand : kernel[id].operands) used_[operand.index] = true;
    noteStreamingHazards(kernel[id]);
  });
  b.SetInsertPoint(newBlock("entry"));
  layOutScratch();
  loadParameters();
}

void Function::noteStreamingHazards(const ir::Op& op) {
  if (op.opcode == Opcode::Fence || op.access.isVolatile || op.access.order > ir::Order::Relaxed) streamable_ = 0;
  if (!op.has(ir::Reads)) return;
  for (const analysis::Object object : provenance.of(op.operands[0])) streamable_ &= ~parameterBit(object);
}

llvm::Value* Function::shouldStream(ir::Value address) {
  const std::vector<analysis::Object>& objects = provenance.of(address);
  const uint64_t bit = objects.size() == 1 && variant.disjoint ? parameterBit(objects[0]) & streamable_ : 0;
  if (bit == 0) return nullptr;
  streams = true;
  llvm::Value* streamed =
      loadInvariant(b.getInt64Ty(), function_.getArg(kContextArgument), offsetof(abi::Context, streamed));
  return b.CreateIsNotNull(b.CreateAnd(streamed, bit));
}

void Function::layOutScratch() {
  scratchBytes_ = abi::kScratchPadding;
  if (const uint64_t bytes = resumptionBytes(kernel)) {
    resumeOffset_ = scratchBytes_;
    scratchBytes_ += bytes;
  }
  for (const ir::Variable& variable : kernel.variables) {
    scratchBytes_ = llvm::alignTo(scratchBytes_, std::max<uint64_t>(variable.alignment, kCacheLine));
    offsets_.push_back(scratchBytes_);
    scratchBytes_ += variable.size;
  }
  scratchBytes_ = llvm::alignTo(scratchBytes_, abi::kScratchAlignment);
  for (size_t i = 0; i < offsets_.size(); ++i) {
    if (kernel.variables[i].space == ir::Variable::Space::DynamicShared) offsets_[i] = scratchBytes_;
  }
}

void Function::loadParameters() {
  llvm::Value* arguments = fromContext(offsetof(abi::Context, arguments));
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const ir::Parameter& parameter = kernel.parameters[i];
    const ir::Type type = kernel.typeOf(parameter.value);
    llvm::Value* value = loadInvariant(b.getPtrTy(), arguments, i * sizeof(void*));
    if (parameter.aggregateSize == 0) {
      value = type == ir::Type::I1 ? b.CreateIsNotNull(loadInvariant(b.getInt8Ty(), value, 0))
                                   : loadInvariant(typeOf(type), value, 0);
    }
    homeOf(parameter.value) = {newVariable(value->getType())};
    b.CreateStore(value, homeOf(parameter.value)[0]);
  }
}

llvm::Value* Function::loadInvariant(llvm::Type* type, llvm::Value* base, uint64_t offset) {
  llvm::LoadInst* load = b.CreateAlignedLoad(type, b.CreatePtrAdd(base, b.getInt64(offset)), llvm::Align(1));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(b.getContext(), {}));
  return load;
}

llvm::Type* Function::typeOf(ir::Type type) {
  switch (type) {
    case ir::Type::F32: return b.getFloatTy();
    case ir::Type::F64: return b.getDoubleTy();
    case ir::Type::Ptr: return b.getPtrTy();
    default: return b.getIntNTy(ir::bitWidth(type));
  }
}

llvm::BasicBlock* Function::newBlock(const llvm::Twine& name) {
  return llvm::BasicBlock::Create(b.getContext(), name, &function_);
}

llvm::AllocaInst* Function::newVariable(llvm::Type* type) {
  llvm::BasicBlock& entry = function_.getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

llvm::Value* Function::laneBuffer(unsigned index) {
  while (laneBuffers_.size() <= index) {
    laneBuffers_.push_back(newVariable(llvm::ArrayType::get(b.getInt64Ty(), machine.mostThreadsPerPass())));
    laneBuffers_.back()->setAlignment(llvm::Align(kCacheLine));
  }
  return laneBuffers_[index];
}

llvm::Value* Function::scratchAt(uint64_t offset) {
  return b.CreatePtrAdd(function_.getArg(kScratchArgument), b.getInt64(offset));
}

llvm::Value* Function::spareMemory() {
  // Lanes may run down from it as well as up.
  return scratchAt(abi::kScratchPadding / 2);
}

llvm::Value* Function::gridDim(unsigned axis) {
  return loadInvariant(b.getInt32Ty(), function_.getArg(kContextArgument),
                       offsetof(abi::Context, grid) + axis * sizeof(uint32_t));
}

llvm::Value* Function::leaf(const ir::Op& op) {
  const ir::Type type = kernel.typeOf(op.result());
  switch (op.opcode) {
    case Opcode::BlockId: return blockId[op.immediate];
    case Opcode::BlockDim: return b.getInt32(variant.block[op.immediate]);
    case Opcode::GridDim: return gridDim(op.immediate);
    case Opcode::Address: return scratchAt(offsets_[op.immediate]);
    case Opcode::GlobalAddress: {
      llvm::Value* table = fromContext(offsetof(abi::Context, globals));
      return loadInvariant(b.getPtrTy(), table, op.immediate * sizeof(void*));
    }
    default:
      return b.CreateBitOrPointerCast(b.getIntN(ir::bitWidth(type), op.opcode == Opcode::Constant ? op.immediate : 0),
                                      typeOf(type));
  }
}

llvm::Value* Function::addressSpaceOp(Opcode opcode, llvm::Value* operand) {
  llvm::Value* scratch = function_.getArg(kScratchArgument);
  llvm::Type* wide = operand->getType()->getWithNewType(b.getInt64Ty());
  if (opcode == Opcode::SharedPointer) return b.CreatePtrAdd(scratch, b.CreateZExt(operand, wide));

  const auto spread = [&](llvm::Value* scalar) {
    const auto* vector = llvm::dyn_cast<llvm::VectorType>(wide);
    return vector != nullptr ? b.CreateVectorSplat(vector->getElementCount(), scalar) : scalar;
  };
  llvm::Value* offset = b.CreateSub(b.CreatePtrToInt(operand, wide), spread(b.CreatePtrToInt(scratch, b.getInt64Ty())));
  if (opcode == Opcode::SharedOffset) return b.CreateTrunc(offset, wide->getWithNewBitWidth(32));

  llvm::Value* inside = llvm::ConstantInt::getFalse(wide->getWithNewBitWidth(1));
  for (const auto& [variable, start] : llvm::zip_equal(kernel.variables, offsets_)) {
    if (analysis::isShared(variable) != (opcode == Opcode::IsShared)) continue;
    llvm::Value* size = b.getInt64(variable.size);
    if (variable.space == ir::Variable::Space::DynamicShared) {
      size =
          loadInvariant(b.getInt32Ty(), function_.getArg(kContextArgument), offsetof(abi::Context, dynamicSharedBytes));
      size = b.CreateZExt(size, b.getInt64Ty());
    }
    inside = b.CreateOr(b.CreateICmpULT(b.CreateSub(offset, spread(b.getInt64(start))), spread(size)), inside);
  }
  return inside;
}

llvm::Value* Function::fromContext(size_t offset) {
  return loadInvariant(b.getPtrTy(), function_.getArg(kContextArgument), offset);
}

llvm::Value* Function::callHost(size_t offset, llvm::Type* result, Values arguments) {
  arguments.insert(arguments.begin(), function_.getArg(kContextArgument));
  llvm::SmallVector<llvm::Type*> types;
  for (llvm::Value* argument : arguments) types.push_back(argument->getType());
  return b.CreateCall(llvm::FunctionType::get(result, types, false), fromContext(offset), arguments);
}

void Function::countedLoop(llvm::Value* first, llvm::Value* end, uint64_t step,
                           llvm::function_ref<void(llvm::Value*)> body) {
  llvm::BasicBlock* before = b.GetInsertBlock();
  llvm::BasicBlock* loop = newBlock("each");
  llvm::BasicBlock* after = newBlock("each.end");
  b.CreateCondBr(b.CreateICmpULT(first, end), loop, after);
  b.SetInsertPoint(loop);
  llvm::PHINode* index = b.CreatePHI(first->getType(), 2);
  index->addIncoming(first, before);
  body(index);
  llvm::Value* next = b.CreateAdd(index, llvm::ConstantInt::get(first->getType(), step), "", true, true);
  index->addIncoming(next, b.GetInsertBlock());
  b.CreateCondBr(b.CreateICmpULT(next, end), loop, after);
  b.SetInsertPoint(after);
}

Values Function::branch(llvm::Value* condition, llvm::function_ref<Values()> then,
                        llvm::function_ref<Values()> otherwise) {
  llvm::BasicBlock* arms[] = {newBlock(), newBlock()};
  llvm::BasicBlock* join = newBlock();
  b.CreateCondBr(condition, arms[0], arms[1]);
  Values results[2];
  for (const int arm : {0, 1}) {
    b.SetInsertPoint(arms[arm]);
    results[arm] = arm == 0 ? then() : otherwise();
    arms[arm] = b.CreateBr(join)->getParent();
  }
  b.SetInsertPoint(join);
  Values merged;
  for (size_t i = 0; i < results[0].size(); ++i) {
    llvm::PHINode* phi = b.CreatePHI(results[0][i]->getType(), 2);
    for (const int arm : {0, 1}) phi->addIncoming(results[arm][i], arms[arm]);
    merged.push_back(phi);
  }
  return merged;
}

}  // namespace rewarp::cpu
