#include "frontend/ptx/inline_asm.h"

#include <fmt/core.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/NVPTXAddrSpace.h>

#include "frontend/ptx/body.h"
#include "frontend/ptx/parser.h"
#include "frontend/ptx/variables.h"
#include "support/diagnostic.h"

namespace rewarp::ptx {
namespace {

using llvm::InlineAsm;
using syntax::Statement;

constexpr std::string_view kFeature = "inline_asm";

/// An operand, by its number in the text.
struct Slot {
  char constraint = 'r';
  bool isOutput = false;
  /// The argument that it starts as.
  std::optional<unsigned> argument;
};

std::vector<Slot> slotsOf(const InlineAsm& assembly) {
  std::vector<Slot> slots;
  unsigned argument = 0;
  for (const InlineAsm::ConstraintInfo& info : assembly.ParseConstraints()) {
    if (info.Type != InlineAsm::isInput && info.Type != InlineAsm::isOutput) continue;
    slots.push_back({info.isIndirect || info.Codes.empty() ? 'm' : info.Codes[0][0], info.Type == InlineAsm::isOutput});
    if (info.hasArg()) slots.back().argument = argument++;
    // "+r" is an output, and an input whose constraint is that output's number.
    if (size_t tied = 0; !info.Codes.empty() && llvm::to_integer(info.Codes[0], tied, 10)) {
      slots[tied].argument = slots.back().argument;
      slots.back().constraint = slots[tied].constraint;
    }
  }
  return slots;
}

/// The text as nvcc has it. A constant operand may be part of a word, and so is written out.
std::string textOf(const llvm::CallInst& call, std::span<const Slot> slots) {
  std::string text;
  for (llvm::StringRef rest = llvm::cast<InlineAsm>(call.getCalledOperand())->getAsmString(); !rest.empty();) {
    const bool isBraced = rest.starts_with("${");
    llvm::StringRef after = rest.drop_front(isBraced ? 2 : 1);
    size_t number = 0;
    if (rest.consume_front("${:uid}")) {
      text += '0';
    } else if (!rest.starts_with("$") || after.consumeInteger(10, number) || number >= slots.size()) {
      text += rest.front();
      rest = rest.drop_front(rest.starts_with("$$") ? 2 : 1);
    } else {
      // Clang takes the register %r1 for operand 1 with the modifier r.
      const llvm::StringRef letter = isBraced ? after.split('}').first.ltrim(':') : "";
      const Slot& slot = slots[number];
      const bool isImmediate = letter.empty() && (slot.constraint == 'n' || slot.constraint == 'i') && slot.argument;
      const auto* constant =
          isImmediate ? llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(*slot.argument)) : nullptr;
      text += constant ? llvm::toString(constant->getValue(), 10, constant->getBitWidth() > 1)
                       : fmt::format("%{}{}", letter.str(), number);
      rest = isBraced ? after.split('}').second : after;
    }
  }
  return text;
}

Type registerType(char constraint) {
  constexpr std::pair<char, Type> kTypes[] = {{'b', kPredicate}, {'c', kU16}, {'h', kU16}, {'r', kU32}, {'l', kU64},
                                              {'n', kU64},       {'i', kU64}, {'f', kF32}, {'d', kF64}};
  for (const auto& [known, type] : kTypes) {
    if (known == constraint) return type;
  }
  syntax::unsupported({}, fmt::format("the `asm` constraint `{}`", constraint));
}

/// An integer or a pointer of the same bits.
Value bitsOf(Body& body, llvm::Value* value, bool isSigned) {
  const llvm::Type* type = value->getType();
  if (type->isPointerTy()) return Value{&body.code(), value, kPointer}.bits();
  const unsigned width = type->getPrimitiveSizeInBits();
  if (width == 0 || width > 64) syntax::unsupported({}, "an operand of `asm` that is not a scalar of up to 64 bits");
  return {&body.code(), body.builder().CreateBitCast(value, body.builder().getIntNTy(width)),
          (isSigned && width > 1 ? kS32 : kU32).withWidth(width)};
}

llvm::Value* fromRegister(Body& body, Value value, llvm::Type* type) {
  if (type->isPointerTy()) return toPointer(value.bits(), Space::Generic).raw;
  const Type bits = bitsOf(body, llvm::Constant::getNullValue(type), false).type;
  return body.builder().CreateBitCast(value.bits().to(bits).raw, type);
}

/// Takes out the registers that are declared outside braces, or in braces that a later `asm` closes.
std::vector<syntax::Variable> takeLastingRegisters(std::vector<Statement>& statements) {
  std::vector<syntax::Variable> lasting;
  size_t depth = 0;
  for (Statement& statement : llvm::reverse(statements)) {
    depth += std::holds_alternative<syntax::CloseScope>(statement);
    depth -= depth > 0 && std::holds_alternative<syntax::OpenScope>(statement);
    const auto* variable = std::get_if<syntax::Variable>(&statement);
    if (depth > 0 || !variable || variable->space != Space::Register) continue;
    lasting.push_back(*variable);
    statement = syntax::SourceLine{};
  }
  return lasting;
}

/// Calls with the same text and operands share a function.
struct Fragment {
  std::vector<Slot> slots;
  std::vector<Statement> statements;
  std::vector<syntax::Variable> lasting;
  std::string problem;
  llvm::Function* function = nullptr;
};

class Lowering {
 public:
  explicit Lowering(llvm::Module& module) : module_(module) {}

  void add(llvm::CallInst& call) {
    auto* assembly = llvm::cast<InlineAsm>(call.getCalledOperand());
    std::vector<Slot> slots = slotsOf(*assembly);
    const std::string text = textOf(call, slots);
    Fragment& fragment = fragments_[{assembly, text}];
    if (!fragment.function) {
      fragment.function =
          llvm::Function::Create(call.getFunctionType(), llvm::Function::InternalLinkage, "asm", module_);
      fragment.slots = std::move(slots);
      attempt(fragment, [&] { fragment.statements = parseStatements(text); });
      fragment.lasting = takeLastingRegisters(fragment.statements);
      llvm::append_range(lasting_, fragment.lasting);
    }
    call.setCalledFunction(fragment.function);
    call.setAttributes({});
  }

  void defineAll() {
    for (Fragment& fragment : llvm::make_second_range(fragments_)) {
      // Of several declarations of a name, the latest counts.
      llvm::append_range(lasting_, fragment.lasting);
      if (fragment.problem.empty()) attempt(fragment, [&] { define(fragment); });
      if (fragment.problem.empty()) continue;
      fragment.function->deleteBody();
      Body body(*fragment.function);
      body.code().reject(kFeature, fragment.problem);
      body.builder().CreateUnreachable();
    }
  }

 private:
  static void attempt(Fragment& fragment, llvm::function_ref<void()> step) {
    try {
      step();
    } catch (const Error& error) {
      fragment.problem =
          (error.failure() == Failure::BadInput ? "the PTX is malformed: " : "") + std::string(error.what());
    }
  }

  std::optional<Symbol> findOutside(Code& code, const std::string& name) const {
    for (const syntax::Variable& variable : llvm::reverse(lasting_)) {
      if (!declaresRegister(variable, name)) continue;
      const Cell cell = code.threadState(name, variable.type.stored());
      return Symbol{Space::Register, cell.address.raw, cell.type};
    }
    llvm::GlobalVariable* global = module_.getNamedGlobal(name);
    if (!global || global->getAddressSpace() == 0) return std::nullopt;
    const bool isShared = global->getAddressSpace() == llvm::NVPTXAS::ADDRESS_SPACE_SHARED;
    return symbolOf(*global, {.space = isShared ? Space::Shared : Space::Global});
  }

  void define(const Fragment& fragment) {
    Body body(*fragment.function);
    std::vector<Cell> outputs;
    for (const auto& [number, slot] : llvm::enumerate(fragment.slots)) {
      const Cell cell = body.code().unwritten(registerType(slot.constraint));
      if (slot.argument) {
        const bool isSigned = slot.constraint == 'n' || slot.constraint == 'i';
        cell.set(bitsOf(body, fragment.function->getArg(*slot.argument), isSigned).to(cell.type.bits()).as(cell.type));
      }
      body.bind(fmt::format("%{}", number), {Space::Register, cell.address.raw, cell.type});
      if (slot.isOutput) outputs.push_back(cell);
    }
    body.emit(fragment.statements, {kFeature, [&](const std::string& name) { return findOutside(body.code(), name); }});

    llvm::Type* type = fragment.function->getReturnType();
    llvm::SmallVector<llvm::Value*> results;
    for (const Cell& output : outputs) {
      results.push_back(
          fromRegister(body, output.get(), outputs.size() > 1 ? type->getContainedType(results.size()) : type));
    }
    results.size() > 1 ? body.builder().CreateAggregateRet(results.data(), results.size())
                       : body.builder().CreateRet(results.empty() ? nullptr : results[0]);
  }

  using Key = std::pair<const InlineAsm*, std::string>;

  llvm::Module& module_;
  llvm::MapVector<Key, Fragment, std::map<Key, unsigned>> fragments_;
  std::vector<syntax::Variable> lasting_;
};

}  // namespace

void lowerInlineAsm(llvm::Module& module) {
  Lowering lowering(module);
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      const auto* assembly = call ? llvm::dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
      if (assembly && !assembly->getAsmString().trim().empty()) lowering.add(*call);
    }
  }
  lowering.defineAll();
}

bool placeThreadState(llvm::Function& kernel) {
  const auto isInKernel = [&](const llvm::Use& use) {
    return llvm::cast<llvm::Instruction>(use.getUser())->getFunction() == &kernel;
  };
  bool isAny = false;
  for (llvm::GlobalVariable& state : kernel.getParent()->globals()) {
    if (!state.getName().starts_with(kThreadStatePrefix) || llvm::none_of(state.uses(), isInKernel)) continue;
    llvm::IRBuilder<> builder(&kernel.getEntryBlock().front());
    llvm::Value* local = builder.CreateAlloca(state.getValueType());
    builder.CreateStore(llvm::Constant::getNullValue(state.getValueType()), local);
    state.replaceUsesWithIf(local, isInKernel);
    isAny = true;
  }
  return isAny;
}

}  // namespace rewarp::ptx
