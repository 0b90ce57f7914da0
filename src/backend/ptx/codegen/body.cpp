#include "backend/ptx/codegen/body.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Support/NVPTXAddrSpace.h>

#include "backend/ptx/select/names.h"

namespace rewarp::nvptx {

using enum ir::Opcode;

void Body::emit(llvm::ArrayRef<llvm::Value*> arguments) {
  for (const auto& [parameter, argument] : llvm::zip_equal(kernel.parameters, arguments)) {
    (*this)[parameter.value] = argument;
  }
  variables_.resize(kernel.variables.size());
  exit_ = unit.newBlock();
  emit(kernel.body);
  exit_->moveAfter(b.GetInsertBlock());
  b.SetInsertPoint(exit_);
}

void Body::emit(const ir::Region& region) {
  for (const ir::OpId id : region.ops) {
    unit.locate(kernel[id].location);
    emitOp(id);
  }
}

Body::Label Body::makeLabel(const std::vector<ir::Value>& receivers) {
  Label label{unit.newBlock()};
  for (const ir::Value value : receivers) {
    (*this)[value] = label.phis.emplace_back(llvm::PHINode::Create(typeOf(value), 2, "", label.block));
  }
  return label;
}

void Body::jump(const Label& label, const std::vector<ir::Value>& operands) {
  for (const auto& [phi, operand] : llvm::zip(label.phis, operands))
    phi->addIncoming((*this)[operand], b.GetInsertBlock());
  b.CreateBr(label.block);
}

void Body::emitConstruct(ir::OpId id) {
  const ir::Op& op = kernel[id];
  const auto continueIn = [&](llvm::BasicBlock* block) {
    block->moveAfter(b.GetInsertBlock());
    b.SetInsertPoint(block);
  };
  llvm::BasicBlock* end = (ends_[id] = makeLabel(op.results)).block;
  std::vector<llvm::BasicBlock*> starts;
  if (op.opcode == If) {
    starts = {unit.newBlock(), unit.newBlock()};
    b.CreateCondBr((*this)[op.operands[0]], starts[0], starts[1]);
  } else {
    const Label& head = heads_[id] = makeLabel(op.regions[0].parameters);
    starts = {head.block};
    jump(head, op.operands);
  }
  for (const auto& [start, region] : llvm::zip(starts, op.regions)) {
    continueIn(start);
    emit(region);
  }
  continueIn(end);
}

llvm::Value* Body::emitLeaf(const ir::Op& op) {
  namespace Id = llvm::Intrinsic;
  constexpr Id::ID kRegisters[][3] = {
      {Id::nvvm_read_ptx_sreg_tid_x, Id::nvvm_read_ptx_sreg_tid_y, Id::nvvm_read_ptx_sreg_tid_z},
      {Id::nvvm_read_ptx_sreg_ctaid_x, Id::nvvm_read_ptx_sreg_ctaid_y, Id::nvvm_read_ptx_sreg_ctaid_z},
      {Id::nvvm_read_ptx_sreg_ntid_x, Id::nvvm_read_ptx_sreg_ntid_y, Id::nvvm_read_ptx_sreg_ntid_z},
      {Id::nvvm_read_ptx_sreg_nctaid_x, Id::nvvm_read_ptx_sreg_nctaid_y, Id::nvvm_read_ptx_sreg_nctaid_z}};
  const ir::Type type = kernel.typeOf(op.result());
  switch (op.opcode) {
    case Constant: return b.CreateBitOrPointerCast(b.getIntN(bitWidth(type), op.immediate), unit.typeOf(type));
    case Undef: return llvm::Constant::getNullValue(unit.typeOf(type));
    case GlobalAddress: return unit.global(op.immediate);
    case Address: break;
    default:
      return b.CreateIntrinsic(kRegisters[static_cast<int>(op.opcode) - static_cast<int>(ThreadId)][op.immediate], {});
  }
  llvm::Value*& address = variables_[op.immediate];
  if (address != nullptr) return address;
  const ir::Variable& variable = kernel.variables[op.immediate];
  if (variable.space != ir::Variable::Space::Local) {
    const bool isDynamic = variable.space == ir::Variable::Space::DynamicShared;
    return address = unit.addShared(variable.name, isDynamic ? std::nullopt : std::optional(variable.size),
                                    variable.alignment);
  }
  return address = new llvm::AllocaInst(llvm::ArrayType::get(b.getInt8Ty(), llvm::alignTo(variable.size, 4)), 0,
                                        nullptr, llvm::Align(std::max(variable.alignment, kWidestAccess)), "",
                                        exit_->getParent()->getEntryBlock().begin());
}

/// The driver has these functions.
void Body::emitCall(const ir::Op& op) {
  std::vector<llvm::Value*> arguments;
  arguments.reserve(op.operands.size());
  for (const ir::Value operand : op.operands) arguments.push_back((*this)[operand]);
  const auto call = [&](const char* name, llvm::Type* result) {
    const auto types = llvm::map_to_vector(arguments, [](llvm::Value* argument) { return argument->getType(); });
    return b.CreateCall(unit.module.getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)),
                        arguments);
  };
  const auto text = [&](std::string_view string) {
    return b.CreateAddrSpaceCast(b.CreateGlobalString(toPlainText(string), "", llvm::NVPTXAS::ADDRESS_SPACE_GLOBAL),
                                 b.getPtrTy());
  };
  switch (op.opcode) {
    case Allocate: (*this)[op.result()] = call("malloc", b.getPtrTy()); break;
    case Free: call("free", b.getVoidTy()); break;
    case Print: call("vprintf", b.getInt32Ty()); break;
    case Clock: (*this)[op.result()] = b.CreateIntrinsic(llvm::Intrinsic::nvvm_read_ptx_sreg_clock64, {}); break;
    case Trap:
      if (kernel.constant(op.operands[0]) == 0) return void(unit.inlinePtx("trap;", {}, {}, Unit::Effect::Any));
      llvm::append_values(arguments, text(unit.program.resolve(op.location).file), b.getInt32(op.location.line),
                          text(kernel.name), b.getInt64(1));
      call("__assertfail", b.getVoidTy());
      break;
    default: internalError("PTX has no `" + std::string(nameOf(op.opcode)) + "`");
  }
}

void Body::emitOp(ir::OpId id) {
  const ir::Op& op = kernel[id];
  if (op.has(ir::Pure)) {
    (*this)[op.result()] = op.operands.empty() ? emitLeaf(op) : emitArithmetic(*this, op);
  } else if (op.has(ir::Construct)) {
    emitConstruct(id);
  } else if (op.opcode == Break || op.opcode == Continue) {
    jump((op.opcode == Break ? ends_ : heads_).at(op.target), op.operands);
  } else if (op.has(ir::Terminator)) {
    b.CreateBr(exit_);
  } else if (op.has(ir::Reads | ir::Writes) || op.opcode == Fence) {
    emitAccess(*this, id);
  } else if (op.has(ir::WarpWide | ir::BlockWide)) {
    emitCollective(*this, id);
  } else {
    emitCall(op);
  }
}

}  // namespace rewarp::nvptx
