#include "frontend/ptx/body.h"

#include <fmt/core.h>
#include <llvm/IR/Module.h>

#include "frontend/ptx/semantics.h"
#include "frontend/ptx/special_registers.h"
#include "frontend/ptx/variables.h"
#include "support/diagnostic.h"

namespace rewarp::ptx {

using llvm::BasicBlock;
using syntax::Operand;

bool declaresRegister(const syntax::Variable& variable, llvm::StringRef name) {
  auto [number, selector] = name.split('.');
  const llvm::StringRef selectors = llvm::StringRef("xyzw").take_front(variable.vectorWidth);
  const bool isElement = selector.size() == 1 && selectors.contains(selector);
  if (!(variable.vectorWidth > 1 ? isElement : selector.empty()) || !number.consume_front(variable.name)) return false;
  uint64_t index = 0;
  return variable.range ? !number.getAsInteger(10, index) && index < *variable.range : number.empty();
}

Body::Body(llvm::Function& function) : function_(function), builder_(newBlock()), code_(builder_) {}

BasicBlock* Body::newBlock() { return BasicBlock::Create(function_.getContext(), "", &function_); }

void Body::continueIn(BasicBlock* block) {
  BasicBlock* current = builder_.GetInsertBlock();
  if (!current->getTerminator()) builder_.CreateBr(block);
  block->moveAfter(current);
  builder_.SetInsertPoint(block);
}

/// Gives the scopes in the order in which they open. A label is known throughout its own.
std::vector<Body::Scope> Body::findLabels(std::span<const syntax::Statement> statements) {
  std::vector<Scope> scopes(1);
  std::vector<size_t> open{0};
  for (const syntax::Statement& statement : statements) {
    if (std::holds_alternative<syntax::OpenScope>(statement)) {
      open.push_back(scopes.size());
      scopes.emplace_back();
    } else if (std::holds_alternative<syntax::CloseScope>(statement) && open.size() > 1) {
      open.pop_back();
    } else if (const auto* label = std::get_if<syntax::Label>(&statement)) {
      if (scopes[open.back()].labels.try_emplace(label->name, Label{label, newBlock()}).second) continue;
      syntax::malformed(label->position, fmt::format("the label `{}` is defined twice", label->name));
    }
  }
  return scopes;
}

void Body::emit(std::span<const syntax::Statement> statements, const Surroundings& surroundings) {
  surroundings_ = &surroundings;
  end_ = newBlock();
  std::vector<Scope> unopened = findLabels(statements);
  auto next = std::make_move_iterator(unopened.begin());
  scopes_.push_back(*next++);
  for (const syntax::Statement& statement : statements) {
    if (surroundings.observe) surroundings.observe(statement);
    if (const auto* instruction = std::get_if<syntax::Instruction>(&statement)) emitOrReject(*instruction);
    if (const auto* variable = std::get_if<syntax::Variable>(&statement)) declare(*variable);
    if (const auto* label = std::get_if<syntax::Label>(&statement))
      continueIn(scopes_.back().labels[label->name].block);
    if (std::holds_alternative<syntax::OpenScope>(statement)) scopes_.push_back(*next++);
    if (std::holds_alternative<syntax::CloseScope>(statement) && scopes_.size() > 2) scopes_.pop_back();
  }
  continueIn(end_);
  for (BasicBlock& abandoned : function_) {
    if (&abandoned != end_ && !abandoned.getTerminator()) new llvm::UnreachableInst(function_.getContext(), &abandoned);
  }
}

std::optional<Symbol> Body::find(const std::string& name) {
  for (Scope& scope : llvm::reverse(scopes_)) {
    if (const auto known = scope.symbols.find(name); known != scope.symbols.end()) return known->second;
    for (const syntax::Variable* variable : scope.registers) {
      if (!declaresRegister(*variable, name)) continue;
      const Cell cell = code_.unwritten(variable->type.stored());
      return scope.symbols[name] = {Space::Register, cell.address.raw, cell.type};
    }
  }
  return surroundings_->names(name);
}

const Body::Label& Body::findLabel(const Operand& name) const {
  for (const Scope& scope : llvm::reverse(scopes_)) {
    if (const auto found = scope.labels.find(name.name); found != scope.labels.end()) return found->second;
  }
  if (name.name.empty()) syntax::malformed(name.position, "expected a label");
  undeclared(name);
}

void Body::declare(const syntax::Variable& variable) {
  if (variable.space == Space::Register) return scopes_.back().registers.push_back(&variable);
  if (variable.space == Space::Local || variable.space == Space::Parameter) {
    const Value address = code_.allocate(variable.size(), variable.alignment, variable.name);
    return bind(variable.name, {variable.space, address.raw, variable.type});
  }
  llvm::GlobalVariable& global = addVariable(*function_.getParent(), code_, variable);
  bind(variable.name, symbolOf(global, variable));
  initialize(global, code_, variable, [&](const std::string& name) { return find(name); });
}

void Body::emitOrReject(const syntax::Instruction& syntax) {
  BasicBlock* start = builder_.GetInsertBlock();
  try {
    const auto names = [&](const std::string& name) { return find(name); };
    Instruction instruction(syntax, code_, names);
    emitGuarded(instruction, syntax.guard ? std::optional(instruction.read(*syntax.guard, kPredicate)) : std::nullopt);
    instruction.finish();
  } catch (const Error& error) {
    if (error.failure() != Failure::Unsupported) throw;
    if (llvm::Instruction* end = start->getTerminator()) end->eraseFromParent();
    builder_.SetInsertPoint(start);
    code_.reject(surroundings_->feature, error.what());
  }
}

void Body::emitGuarded(Instruction& in, std::optional<Value> guard) {
  const std::string& opcode = in.opcode();
  if (opcode == "bra" || opcode == "ret" || opcode == "call" || opcode == "brx") in.take("uni");
  if (opcode == "ret" && !surroundings_->isFunction) in.refuse();
  if (opcode == "bra" || opcode == "ret") {
    BasicBlock* target = opcode == "bra" ? findLabel(in.operand(0)).block : end_;
    BasicBlock* next = newBlock();
    guard ? builder_.CreateCondBr(guard->raw, target, next) : builder_.CreateBr(target);
    return continueIn(next);
  }
  const auto emitPlain = [&] {
    if (opcode == "call") return call(in);
    if (opcode != "brx" && opcode != "exit") return emitInstruction(in);
    // The importer ends a thread that gets to `unreachable`.
    opcode == "brx" ? branchByIndex(in) : void(builder_.CreateUnreachable());
    continueIn(newBlock());
  };
  guard ? code_.when(*guard, emitPlain) : emitPlain();
}

void Body::branchByIndex(Instruction& in) {
  in.require({"idx"});
  const Value index = in.read(0, kU32);
  const std::vector<Operand>& targets = findLabel(in.operand(1)).syntax->targets;
  if (targets.empty()) syntax::malformed(in.operand(1).position, "expected the label of a .branchtargets");
  llvm::SwitchInst* choice = builder_.CreateSwitch(index.raw, findLabel(targets.back()).block);
  for (uint32_t i = 0; i + 1 < targets.size(); ++i) choice->addCase(builder_.getInt32(i), findLabel(targets[i]).block);
}

void Body::call(Instruction& in) {
  size_t next = 0;
  const auto list = [&] {
    const bool isThere = next < in.operandCount() && in.operand(next).kind == Operand::Kind::List;
    return isThere ? in.operand(next++).elements : std::vector<Operand>();
  };
  std::vector<Operand> operands = list();
  const size_t resultCount = operands.size();
  const Operand& target = in.operand(next++);
  llvm::append_range(operands, list());

  // A register or a number goes through memory that is wide enough for any.
  std::vector<llvm::Value*> addresses;
  std::vector<std::pair<const Operand*, Cell>> results;
  for (const Operand& operand : operands) {
    const std::optional<Symbol> symbol = in.find(operand);
    if (symbol && symbol->space == Space::Parameter) {
      addresses.push_back(symbol->address);
      continue;
    }
    const Type type = symbol ? symbol->type : operand.kind == Operand::Kind::Single ? kF32 : kU64;
    const Cell cell{code_.allocate(8, 8, "argument"), type};
    addresses.size() < resultCount ? void(results.emplace_back(&operand, cell)) : cell.set(in.read(operand, type));
    addresses.push_back(cell.address.raw);
  }

  const std::vector<llvm::Type*> types(addresses.size(), builder_.getPtrTy());
  auto* type = llvm::FunctionType::get(builder_.getVoidTy(), types, false);
  const std::optional<Symbol> named = in.variable(target);
  auto* callee = named ? llvm::dyn_cast<llvm::Function>(named->address) : nullptr;
  if (named && (!callee || callee->getFunctionType() != type || callee->getCallingConv() != llvm::CallingConv::C)) {
    syntax::malformed(target.position,
                      fmt::format("`{}` is not a .func with these results and parameters", target.name));
  }
  if (!named && next < in.operandCount()) findLabel(in.operand(next));
  builder_.CreateCall(type, callee ? callee : in.read(target, kU64).as(kPointer).raw, addresses);
  for (const auto& [operand, cell] : results) in.write(*operand, cell.get());
}

}  // namespace rewarp::ptx
