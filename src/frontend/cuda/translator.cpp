#include "frontend/cuda/translator.h"

#include <llvm/IR/DebugInfoMetadata.h>

#include "frontend/cuda/builtins.h"

namespace rewarp::frontend {
namespace {

using ir::Opcode;
using llvm::Instruction;

unsigned laneCount(const llvm::Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector ? vector->getNumElements() : 1;
}

/// The parts of one of `lanes` equal elements.
Parts laneOf(const Parts& parts, unsigned lanes, unsigned lane) {
  const size_t size = parts.size() / lanes;
  return Parts(llvm::ArrayRef(parts).slice(lane * size, size));
}

uint32_t elementSize(llvm::Type* type, const llvm::DataLayout& layout) {
  while (type->isArrayTy()) type = type->getArrayElementType();
  return std::max<uint64_t>(layout.getTypeAllocSize(type), 1);
}

}  // namespace

llvm::SmallVector<Piece, 2> Translator::piecesOf(llvm::Type* type) const {
  if (const std::optional<ir::Type> scalar = scalarType(type)) return {{*scalar, ir::bitWidth(*scalar), 0}};

  llvm::SmallVector<Piece, 2> pieces;
  const auto addElement = [&](llvm::Type* element, uint64_t offset) {
    for (const Piece& piece : piecesOf(element)) pieces.push_back({piece.type, piece.width, offset + piece.offset});
  };
  if (type->isIntegerTy()) {
    for (unsigned bit = 0; bit < type->getIntegerBitWidth(); bit += 64) {
      pieces.push_back({ir::Type::I64, std::min(type->getIntegerBitWidth() - bit, 64U), bit / 8});
    }
  } else if (auto* record = llvm::dyn_cast<llvm::StructType>(type)) {
    for (unsigned i = 0; i < record->getNumElements(); ++i) {
      addElement(record->getElementType(i), layout_.getStructLayout(record)->getElementOffset(i));
    }
  } else if (type->isArrayTy() || type->isVectorTy()) {
    llvm::Type* element = type->getContainedType(0);
    const uint64_t count = type->isArrayTy() ? type->getArrayNumElements() : laneCount(type);
    for (uint64_t i = 0; i < count; ++i) addElement(element, i * layout_.getTypeAllocSize(element));
  } else if (!type->isVoidTy()) {
    throw Inexpressible{"type", "floating-point types wider than double are not supported"};
  }
  return pieces;
}

Parts Translator::read(const ir::Builder& at, const llvm::Value* value) {
  builder_ = at;
  return parts(value);
}

void Translator::locate(ir::Builder& at, const Instruction& instruction) {
  const ir::Location location = locator_.locate(instruction.getDebugLoc().get());
  if (location.line != 0) at.location = location;
}

void Translator::translate(ir::Builder& at, const Instruction& instruction) {
  if (llvm::isa<llvm::AllocaInst>(instruction)) return;
  builder_ = at;
  locate(builder_, instruction);
  // An undef is located where it is read, which says nothing of the code around it.
  if (builtinOpcode(instruction) != Opcode::Undef) at.location = builder_.location;
  try {
    bind(&instruction, evaluate(instruction));
  } catch (const Inexpressible& problem) {
    reject(problem, builder_.location);
    bind(&instruction, zeros(instruction.getType()));
  }
}

void Translator::reject(const Inexpressible& problem, ir::Location location) {
  const bool isKnown = llvm::any_of(kernel_.rejections, [&](const ir::Rejection& known) {
    return known.reason == problem.reason && known.location.file == location.file &&
           known.location.line == location.line;
  });
  if (!isKnown) kernel_.rejections.push_back({problem.feature, problem.reason, problem.suggestion, location});
}

Parts Translator::parts(const llvm::Value* value) {
  if (const auto* local = llvm::dyn_cast<llvm::AllocaInst>(value)) return {addressOf(*local)};
  if (const auto* known = llvm::dyn_cast<llvm::Constant>(value)) return constant(*known);
  const auto found = values_.find(value);
  if (found == values_.end()) internalError("the CUDA front end uses a value before its definition");
  return found->second;
}

Parts Translator::zeros(llvm::Type* type) {
  Parts result;
  for (const Piece& piece : piecesOf(type)) result.push_back(builder_.constant(piece.type, 0));
  return result;
}

Parts Translator::constant(const llvm::Constant& value) {
  llvm::Type* type = value.getType();
  if (llvm::isa<llvm::UndefValue>(value) || value.isNullValue()) return zeros(type);
  if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&value)) return {addressOf(*variable)};
  if (const auto* function = llvm::dyn_cast<llvm::Function>(&value)) {
    return {builder_.constant(ir::Type::Ptr, functionAddress(*function))};
  }
  if (const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(&value)) {
    const std::unique_ptr<Instruction, llvm::ValueDeleter> instruction(expression->getAsInstruction());
    return evaluate(*instruction);
  }

  Parts result;
  if (type->isAggregateType() || type->isVectorTy()) {
    const uint64_t count = type->isStructTy()  ? type->getStructNumElements()
                           : type->isArrayTy() ? type->getArrayNumElements()
                                               : laneCount(type);
    for (unsigned i = 0; i < count; ++i) result.append(constant(*value.getAggregateElement(i)));
    return result;
  }
  if (!llvm::isa<llvm::ConstantInt, llvm::ConstantFP>(value)) {
    throw Inexpressible{"indirect_branch", "the address of a label is not supported", "use a switch"};
  }
  const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&value);
  const llvm::APInt bits = real ? real->getValue().bitcastToAPInt() : value.getUniqueInteger();
  for (const Piece& piece : piecesOf(type)) {
    result.push_back(builder_.constant(piece.type, bits.extractBitsAsZExtValue(piece.width, 8 * piece.offset)));
  }
  return result;
}

ir::Value Translator::addressOf(const llvm::AllocaInst& local) {
  if (!variables_.contains(&local)) {
    const llvm::DIVariable* declaration = declarationOf(local);
    const llvm::StringRef name = declaration ? declaration->getName() : local.getName().split('.').first;
    variables_[&local] = kernel_.addVariable({.name = name.empty() ? "temporary" : name.str(),
                                              .space = ir::Variable::Space::Local,
                                              .size = local.getAllocationSize(layout_)->getFixedValue(),
                                              .alignment = static_cast<uint32_t>(local.getAlign().value()),
                                              .elementSize = elementSize(local.getAllocatedType(), layout_),
                                              .location = locator_.locate(local.getDebugLoc().get())});
  }
  return builder_.leaf(Opcode::Address, variables_[&local]);
}

ir::Value Translator::addressOf(const llvm::GlobalVariable& variable) {
  if (!isShared(variable)) return builder_.leaf(Opcode::GlobalAddress, globals_.indexOf(variable));

  const bool isDynamic = variable.isDeclaration();
  const auto [entry, isNew] = variables_.try_emplace(isDynamic ? nullptr : &variable);
  if (isNew) {
    const llvm::DIVariable* declaration = declarationOf(variable);
    entry->second =
        kernel_.addVariable({.name = sourceName(variable),
                             .space = isDynamic ? ir::Variable::Space::DynamicShared : ir::Variable::Space::Shared,
                             .size = isDynamic ? 0 : layout_.getTypeAllocSize(variable.getValueType()).getFixedValue(),
                             .alignment = isDynamic ? 16U : 1U,
                             .elementSize = elementSize(variable.getValueType(), layout_),
                             .location = declaration ? locator_.locate(declaration->getFile(), declaration->getLine())
                                                     : builder_.location});
  }
  uint32_t& alignment = kernel_.variables[entry->second].alignment;
  alignment = std::max<uint32_t>(alignment, variable.getPointerAlignment(layout_).value());
  return builder_.leaf(Opcode::Address, entry->second);
}

Parts Translator::evaluate(const Instruction& instruction) {
  using llvm::cast;
  switch (instruction.getOpcode()) {
    case Instruction::Freeze:
    case Instruction::AddrSpaceCast: return parts(instruction.getOperand(0));
    case Instruction::BitCast: {
      const llvm::Value* source = instruction.getOperand(0);
      return reinterpret(builder_, parts(source), piecesOf(source->getType()), piecesOf(instruction.getType()));
    }
    case Instruction::ExtractValue:
    case Instruction::InsertValue:
    case Instruction::ExtractElement:
    case Instruction::InsertElement:
    case Instruction::ShuffleVector: return rearrange(instruction);
    case Instruction::GetElementPtr: return {elementAddress(cast<llvm::GetElementPtrInst>(instruction))};
    case Instruction::Load: return load(cast<llvm::LoadInst>(instruction));
    case Instruction::Store: store(cast<llvm::StoreInst>(instruction)); return {};
    case Instruction::Fence: fence(cast<llvm::FenceInst>(instruction)); return {};
    case Instruction::AtomicRMW: return {readModifyWrite(cast<llvm::AtomicRMWInst>(instruction))};
    case Instruction::AtomicCmpXchg: return compareExchange(cast<llvm::AtomicCmpXchgInst>(instruction));
    case Instruction::Call: return call(cast<llvm::CallInst>(instruction));
    case Instruction::VAArg: throw Inexpressible{"variadic_function", "C-style variadic functions are not supported"};
    default: return elementwise(instruction);
  }
}

Parts Translator::elementwise(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  llvm::SmallVector<Parts, 3> operands;
  for (const llvm::Value* operand : call ? call->args() : instruction.operands()) operands.push_back(parts(operand));

  Parts result;
  for (unsigned lane = 0; lane < laneCount(instruction.getType()); ++lane) {
    llvm::SmallVector<Parts, 3> elements;
    for (unsigned i = 0; i < operands.size(); ++i) {
      const llvm::Type* type = instruction.getOperand(i)->getType();
      elements.push_back(type->isVectorTy() ? laneOf(operands[i], laneCount(type), lane) : operands[i]);
    }
    result.append(compute(builder_, instruction, elements));
  }
  return result;
}

Parts Translator::rearrange(const Instruction& instruction) {
  llvm::Type* type = instruction.getOperand(0)->getType();
  Parts whole = parts(instruction.getOperand(0));
  const auto positionOf = [&](llvm::ArrayRef<unsigned> indices) {
    size_t position = 0;
    for (llvm::Type* outer = type; const unsigned index : indices) {
      for (unsigned i = 0; i < index; ++i)
        position += piecesOf(llvm::ExtractValueInst::getIndexedType(outer, i)).size();
      outer = llvm::ExtractValueInst::getIndexedType(outer, index);
    }
    return position;
  };
  if (const auto* extract = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction)) {
    return Parts(llvm::ArrayRef(whole).slice(positionOf(extract->getIndices()), piecesOf(extract->getType()).size()));
  }
  if (const auto* insert = llvm::dyn_cast<llvm::InsertValueInst>(&instruction)) {
    llvm::copy(parts(insert->getInsertedValueOperand()), whole.begin() + positionOf(insert->getIndices()));
    return whole;
  }

  const unsigned lanes = laneCount(type);
  Parts result;
  if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
    whole.append(parts(shuffle->getOperand(1)));
    for (const int lane : shuffle->getShuffleMask()) result.append(laneOf(whole, 2 * lanes, std::max(lane, 0)));
    return result;
  }

  const ir::Value index = scalar(instruction.getOperand(instruction.getNumOperands() - 1));
  const auto atLane = [&](unsigned lane, const Parts& chosen, const Parts& other) {
    if (const std::optional<uint64_t> known = kernel_.constant(index)) return *known == lane ? chosen : other;
    return select(builder_, builder_.withConstant(Opcode::Eq, index, lane), chosen, other);
  };
  if (llvm::isa<llvm::InsertElementInst>(instruction)) {
    const Parts element = parts(instruction.getOperand(1));
    for (unsigned lane = 0; lane < lanes; ++lane) result.append(atLane(lane, element, laneOf(whole, lanes, lane)));
    return result;
  }
  result = laneOf(whole, lanes, 0);
  for (unsigned lane = 1; lane < lanes; ++lane) result = atLane(lane, laneOf(whole, lanes, lane), result);
  return result;
}

}  // namespace rewarp::frontend
