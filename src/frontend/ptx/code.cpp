#include "frontend/ptx/code.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace rewarp::ptx {
namespace {

using ir::Opcode;
using llvm::AtomicOrdering;
using llvm::AtomicRMWInst;
using llvm::BasicBlock;
using llvm::CmpInst;
using llvm::Instruction;

constexpr std::pair<Opcode, Instruction::BinaryOps> kOperators[] = {
    {Opcode::Add, Instruction::Add}, {Opcode::Sub, Instruction::Sub},   {Opcode::Mul, Instruction::Mul},
    {Opcode::And, Instruction::And}, {Opcode::Or, Instruction::Or},     {Opcode::Xor, Instruction::Xor},
    {Opcode::Shl, Instruction::Shl}, {Opcode::LShr, Instruction::LShr}, {Opcode::AShr, Instruction::AShr}};

constexpr std::pair<Opcode, CmpInst::Predicate> kComparisons[] = {
    {Opcode::Eq, CmpInst::ICMP_EQ},   {Opcode::Ne, CmpInst::ICMP_NE},   {Opcode::SLt, CmpInst::ICMP_SLT},
    {Opcode::SLe, CmpInst::ICMP_SLE}, {Opcode::ULt, CmpInst::ICMP_ULT}, {Opcode::ULe, CmpInst::ICMP_ULE}};

constexpr std::pair<Opcode, Instruction::CastOps> kCasts[] = {
    {Opcode::Trunc, Instruction::Trunc}, {Opcode::ZExt, Instruction::ZExt}, {Opcode::SExt, Instruction::SExt}};

constexpr std::pair<Opcode, AtomicRMWInst::BinOp> kAtomics[] = {
    {Opcode::AtomicAdd, AtomicRMWInst::Add},       {Opcode::AtomicAnd, AtomicRMWInst::And},
    {Opcode::AtomicOr, AtomicRMWInst::Or},         {Opcode::AtomicXor, AtomicRMWInst::Xor},
    {Opcode::AtomicSMin, AtomicRMWInst::Min},      {Opcode::AtomicSMax, AtomicRMWInst::Max},
    {Opcode::AtomicUMin, AtomicRMWInst::UMin},     {Opcode::AtomicUMax, AtomicRMWInst::UMax},
    {Opcode::AtomicInc, AtomicRMWInst::UIncWrap},  {Opcode::AtomicDec, AtomicRMWInst::UDecWrap},
    {Opcode::AtomicExchange, AtomicRMWInst::Xchg}, {Opcode::AtomicFAdd, AtomicRMWInst::FAdd}};

template <typename Result, size_t kSize>
std::optional<Result> lookUp(const std::pair<Opcode, Result> (&table)[kSize], Opcode opcode) {
  for (const auto& [known, result] : table) {
    if (known == opcode) return result;
  }
  return std::nullopt;
}

AtomicOrdering orderOf(const ir::Access& access) {
  constexpr AtomicOrdering kOrders[] = {AtomicOrdering::NotAtomic,      AtomicOrdering::Monotonic,
                                        AtomicOrdering::Acquire,        AtomicOrdering::Release,
                                        AtomicOrdering::AcquireRelease, AtomicOrdering::SequentiallyConsistent};
  return kOrders[static_cast<size_t>(access.order)];
}

llvm::SyncScope::ID scopeOf(const ir::Access& access, llvm::LLVMContext& context) {
  if (access.order == ir::Order::None || access.scope == ir::Scope::System) return llvm::SyncScope::System;
  return context.getOrInsertSyncScopeID(access.scope == ir::Scope::Block ? "block" : "device");
}

llvm::Align alignmentOf(Type type, const ir::Access& access) {
  return llvm::Align(std::max(access.alignment, type.size()));
}

BasicBlock* newBlock(llvm::IRBuilderBase& builder) {
  BasicBlock* current = builder.GetInsertBlock();
  return BasicBlock::Create(builder.getContext(), "", current->getParent(), current->getNextNode());
}

}  // namespace

Value Cell::get() const { return address.code->load(type, address); }
void Cell::set(const Term& value) const {
  address.code->store(address, Value{address.code, nullptr, type}.like(value));
}

llvm::Type* Code::typeOf(Type type) const {
  if (type == kPointer) return builder_.getPtrTy();
  if (type == kF16) return builder_.getHalfTy();
  if (type == kBF16) return builder_.getBFloatTy();
  if (type == kF32) return builder_.getFloatTy();
  if (type == kF64) return builder_.getDoubleTy();
  return builder_.getIntNTy(type.bits().width);
}

Value Code::constant(Type type, uint64_t bits) {
  const unsigned width = type.bits().width;
  llvm::Value* integer = builder_.getIntN(width, bits & llvm::maskTrailingOnes<uint64_t>(width));
  return {this, builder_.CreateBitOrPointerCast(integer, typeOf(type)), type};
}

Value Code::real(Type type, double number) { return {this, llvm::ConstantFP::get(typeOf(type), number), type}; }

/// Null if the op has to be a call.
llvm::Value* Code::native(Opcode opcode, llvm::Type* result, const std::vector<Value>& operands) {
  const auto raw = [&](size_t index) { return operands[index].raw; };
  if (const auto operation = lookUp(kOperators, opcode)) {
    const auto* amount = llvm::dyn_cast<llvm::ConstantInt>(raw(1));
    if (Instruction::isShift(*operation) && (!amount || amount->uge(amount->getBitWidth()))) return nullptr;
    return builder_.CreateBinOp(*operation, raw(0), raw(1));
  }
  if (const auto predicate = lookUp(kComparisons, opcode)) return builder_.CreateICmp(*predicate, raw(0), raw(1));
  if (const auto cast = lookUp(kCasts, opcode)) return builder_.CreateCast(*cast, raw(0), result);
  if (opcode == Opcode::Select) return builder_.CreateSelect(raw(0), raw(1), raw(2));
  if (opcode == Opcode::PtrAdd) return builder_.CreatePtrAdd(raw(0), raw(1));
  // A conversion to or from a pointer stays a call, by which recoverPointers knows it.
  if (opcode != Opcode::Bitcast || result->isPointerTy() || operands[0].type == kPointer) return nullptr;
  return builder_.CreateBitCast(raw(0), result);
}

Value Code::op(Opcode opcode, Type result, const std::vector<Value>& operands) {
  if (llvm::Value* value = native(opcode, typeOf(result), operands)) return {this, value, result};
  return builtin(ir::nameOf(opcode), result, operands);
}

void Code::effect(Opcode opcode, const std::vector<Value>& operands) {
  builtin(ir::nameOf(opcode), std::nullopt, operands);
}

Value Code::builtin(std::string_view name, std::optional<Type> result, const std::vector<Value>& arguments) {
  // Each signature needs a name of its own, and the importer ignores template arguments.
  std::string symbol;
  llvm::raw_string_ostream stream(symbol);
  stream << "__rewarp_" << name << '<';
  for (const Value& argument : arguments) stream << *argument.raw->getType() << ' ';
  if (result) stream << *typeOf(*result);
  return call(symbol + '>', result, arguments);
}

Value Code::call(const std::string& name, std::optional<Type> result, const std::vector<Value>& arguments) {
  llvm::SmallVector<llvm::Value*> values;
  llvm::SmallVector<llvm::Type*> types;
  for (const Value& argument : arguments) {
    values.push_back(argument.raw);
    types.push_back(argument.raw->getType());
  }
  auto* type = llvm::FunctionType::get(result ? typeOf(*result) : builder_.getVoidTy(), types, false);
  const llvm::FunctionCallee callee = builder_.GetInsertBlock()->getModule()->getOrInsertFunction(name, type);
  return {this, builder_.CreateCall(callee, values), result.value_or(Type{})};
}

Value Code::load(Type type, Value address, const ir::Access& access) {
  llvm::LoadInst* load =
      builder_.CreateAlignedLoad(typeOf(type), address.raw, alignmentOf(type, access), access.isVolatile);
  load->setAtomic(orderOf(access), scopeOf(access, builder_.getContext()));
  return {this, load, type};
}

void Code::store(Value address, Value value, const ir::Access& access) {
  builder_.CreateAlignedStore(value.raw, address.raw, alignmentOf(value.type, access), access.isVolatile)
      ->setAtomic(orderOf(access), scopeOf(access, builder_.getContext()));
}

Value Code::atomic(Opcode opcode, Value address, const std::vector<Value>& operands, const ir::Access& access) {
  const Type type = operands[0].type;
  const llvm::Align alignment = alignmentOf(type, access);
  const AtomicOrdering order = orderOf(access);
  const llvm::SyncScope::ID scope = scopeOf(access, builder_.getContext());
  if (const auto operation = lookUp(kAtomics, opcode)) {
    return {this, builder_.CreateAtomicRMW(*operation, address.raw, operands[0].raw, alignment, order, scope), type};
  }
  llvm::Value* pair = builder_.CreateAtomicCmpXchg(address.raw, operands[0].raw, operands[1].raw, alignment, order,
                                                   llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(order), scope);
  return {this, builder_.CreateExtractValue(pair, 0), type};
}

void Code::fence(const ir::Access& access) {
  builder_.CreateFence(orderOf(access), scopeOf(access, builder_.getContext()));
}

Value Code::allocate(uint64_t size, uint32_t alignment, const std::string& name) {
  BasicBlock& entry = builder_.GetInsertBlock()->getParent()->getEntryBlock();
  auto* variable = new llvm::AllocaInst(llvm::ArrayType::get(builder_.getInt8Ty(), size), 0, nullptr,
                                        llvm::Align(alignment), name, entry.begin());
  variable->setDebugLoc(builder_.getCurrentDebugLocation());
  return {this, variable, kPointer};
}

Cell Code::cell(Value initial) {
  BasicBlock& entry = builder_.GetInsertBlock()->getParent()->getEntryBlock();
  auto* variable =
      new llvm::AllocaInst(typeOf(initial.type), 0, nullptr, llvm::Align(initial.type.size()), "", entry.begin());
  const Cell result{{this, variable, kPointer}, initial.type};
  result.set(initial);
  return result;
}

Cell Code::unwritten(Type type) {
  const llvm::IRBuilderBase::InsertPointGuard guard(builder_);
  BasicBlock& entry = builder_.GetInsertBlock()->getParent()->getEntryBlock();
  const llvm::DebugLoc location = builder_.getCurrentDebugLocation();
  builder_.SetInsertPoint(&entry, entry.begin());
  builder_.SetCurrentDebugLocation(location);
  return cell(op(Opcode::Undef, type));
}

Cell Code::threadState(const std::string& name, Type type) {
  llvm::Module& module = *builder_.GetInsertBlock()->getModule();
  llvm::GlobalVariable* variable = module.getOrInsertGlobal(
      std::string(kThreadStatePrefix) + name + '.' + std::to_string(type.width), typeOf(type.bits()));
  return {{this, variable, kPointer}, type};
}

void Code::when(Value condition, Action then, Action otherwise) {
  BasicBlock* after = newBlock(builder_);
  BasicBlock* second = otherwise ? newBlock(builder_) : after;
  BasicBlock* first = newBlock(builder_);
  builder_.CreateCondBr(condition.raw, first, second);
  for (const auto& [block, action] : {std::pair(first, then), std::pair(second, otherwise)}) {
    if (!action) continue;
    builder_.SetInsertPoint(block);
    action();
    builder_.CreateBr(after);
  }
  builder_.SetInsertPoint(after);
}

void Code::repeatWhile(llvm::function_ref<Value()> condition, Action body) {
  BasicBlock* after = newBlock(builder_);
  BasicBlock* turn = newBlock(builder_);
  BasicBlock* header = newBlock(builder_);
  builder_.CreateBr(header);
  builder_.SetInsertPoint(header);
  builder_.CreateCondBr(condition().raw, turn, after);
  builder_.SetInsertPoint(turn);
  body();
  builder_.CreateBr(header);
  builder_.SetInsertPoint(after);
}

void Code::repeat(Value count, llvm::function_ref<void(Value)> body) {
  const Cell index = cell(count.like(0));
  repeatWhile([&] { return index.get() < count; },
              [&] {
                body(index.get());
                index.set(index.get() + 1);
              });
}

void Code::reject(std::string_view feature, std::string_view reason) {
  const auto text = [&](std::string_view string) { return Value{this, builder_.CreateGlobalString(string), kPointer}; };
  builtin("reject", std::nullopt, {text(feature), text(reason)});
}

}  // namespace rewarp::ptx
