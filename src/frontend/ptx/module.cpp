#include "frontend/ptx/module.h"

#include <fmt/core.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/Module.h>

#include "frontend/ptx/body.h"
#include "frontend/ptx/layouts.h"
#include "frontend/ptx/parser.h"
#include "frontend/ptx/variables.h"
#include "ir/layout_fit.h"

namespace rewarp::ptx {
namespace {

using ir::Opcode;
using syntax::Statement;

/// A function that the driver provides. It gets each result and parameter as 64 bits in memory.
struct SystemCall {
  std::string_view name;
  size_t operandCount;
  void (*emit)(Code&, std::span<const Value> addresses);
};

Value pointerAt(Value address) { return address.code->load(kU64, address).as(kPointer); }

constexpr SystemCall kSystemCalls[] = {
    {"vprintf", 3,
     [](Code& code, std::span<const Value> at) {
       code.store(at[0], code.call("vprintf", kS32, {pointerAt(at[1]), pointerAt(at[2])}));
     }},
    {"__assertfail", 5, [](Code& code, std::span<const Value> at) { code.effect(Opcode::Trap, {pointerAt(at[0])}); }},
    {"malloc", 2,
     [](Code& code, std::span<const Value> at) {
       code.store(at[0], code.op(Opcode::Allocate, kPointer, {code.load(kU64, at[1])}));
     }},
    {"free", 1, [](Code& code, std::span<const Value> at) { code.effect(Opcode::Free, {pointerAt(at[0])}); }}};

bool isAggregate(const syntax::Variable& parameter) { return parameter.isArray || parameter.count != 1; }

class Reader {
 public:
  Reader(const std::string& path, const syntax::Module& syntax, llvm::Module& module, Layouts& layouts)
      : syntax_(syntax), module_(module), layouts_(layouts), debug_(module), builder_(module.getContext()) {
    file_ = debug_.createFile(path, "");
    debug_.createCompileUnit(llvm::dwarf::DW_LANG_C, file_, "", false, "", 0);
  }

  void read() {
    // A definition takes the place of the declarations before it.
    llvm::MapVector<llvm::StringRef, const syntax::Function*> functions;
    for (const syntax::Function& function : syntax_.functions) {
      const syntax::Function*& known = functions[function.name];
      if (known && known->body && function.body) definedTwice(function.position, function.name);
      if (!known || function.body) known = &function;
    }
    for (const auto& [name, function] : functions) symbols_[name] = {Space::Generic, declare(*function), kU64};
    readVariables();
    for (const auto& [name, function] : functions) {
      if (function->body) define(*function, *llvm::cast<llvm::Function>(symbols_[name].address));
    }
    debug_.finalize();
  }

 private:
  [[noreturn]] static void definedTwice(syntax::Position position, const std::string& name) {
    syntax::malformed(position, fmt::format("`{}` is defined twice", name));
  }

  std::optional<Symbol> find(const std::string& name) const {
    const auto found = symbols_.find(name);
    return found == symbols_.end() ? std::nullopt : std::optional(found->second);
  }

  void readVariables() {
    std::vector<llvm::GlobalVariable*> globals;
    for (const syntax::Variable& variable : syntax_.variables) {
      globals.push_back(&addVariable(module_, constants_, variable));
      if (!symbols_.try_emplace(variable.name, symbolOf(*globals.back(), variable)).second) {
        definedTwice(variable.position, variable.name);
      }
      if (!variable.isExternal) layouts_[variable.name] = {layoutOf(variable)};
    }
    for (const auto& [global, variable] : llvm::zip(globals, syntax_.variables)) {
      initialize(*global, constants_, variable, [&](const std::string& name) { return find(name); });
    }
  }

  llvm::Function* create(const std::string& name, llvm::ArrayRef<llvm::Type*> parameters) {
    auto* type = llvm::FunctionType::get(builder_.getVoidTy(), parameters, false);
    return llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module_);
  }

  llvm::Function* declare(const syntax::Function& syntax) {
    if (syntax.isKernel && syntax.body) return declareKernel(syntax);
    // The importer would take it for one of the IR's ops, whatever its parameters.
    if (!syntax.body && syntax.name.find("__rewarp_") != std::string::npos) {
      syntax::malformed(syntax.position, fmt::format("the name `{}` is reserved", syntax.name));
    }
    const std::vector<llvm::Type*> types(syntax.results.size() + syntax.parameters.size(), builder_.getPtrTy());
    const SystemCall* call = std::ranges::find(kSystemCalls, syntax.name, &SystemCall::name);
    if (call == std::end(kSystemCalls)) return create(syntax.name, types);

    llvm::Function* function = create("ptx." + syntax.name, types);
    if (!syntax.body && types.size() != call->operandCount) {
      syntax::malformed(syntax.position, fmt::format("`{}` is not declared as the system defines it", syntax.name));
    }
    function->setLinkage(llvm::Function::InternalLinkage);
    if (syntax.body) return function;
    Body body(*function);
    std::vector<Value> addresses;
    for (llvm::Argument& argument : function->args()) addresses.push_back({&body.code(), &argument, kPointer});
    call->emit(body.code(), addresses);
    body.builder().CreateRetVoid();
    return function;
  }

  llvm::Function* declareKernel(const syntax::Function& syntax) {
    const std::vector<ir::Layout>& layouts = layouts_[syntax.name] = parameterLayouts(syntax);
    std::vector<llvm::Type*> types;
    for (const auto& [parameter, layout] : llvm::zip(syntax.parameters, layouts)) {
      if (parameter.space != Space::Parameter || parameter.type == kPredicate || parameter.count == 0) {
        syntax::malformed(parameter.position, "a kernel's parameter is a .param of one or more bytes");
      }
      const bool isPointer = isAggregate(parameter) || layout.fields[0].indirections != 0;
      types.push_back(constants_.typeOf(isPointer ? kPointer : parameter.type));
    }
    llvm::Function* kernel = create(syntax.name, types);
    kernel->setCallingConv(llvm::CallingConv::PTX_Kernel);
    if (syntax.maxThreads != 0) kernel->addFnAttr("nvvm.maxntid", std::to_string(syntax.maxThreads));
    for (const auto& [parameter, argument] : llvm::zip(syntax.parameters, kernel->args())) {
      // Compilers write KERNEL_param_0.
      llvm::StringRef name = parameter.name;
      name.consume_front(syntax.name + '_');
      argument.setName(name);
      if (!isAggregate(parameter)) continue;
      llvm::AttrBuilder attributes(module_.getContext());
      attributes.addByValAttr(llvm::ArrayType::get(builder_.getInt8Ty(), parameter.size()));
      argument.addAttrs(attributes.addAlignmentAttr(parameter.alignment));
    }
    return kernel;
  }

  void bindParameters(const syntax::Function& syntax, llvm::Function& function, Body& body) {
    llvm::Argument* argument = function.arg_begin();
    for (const syntax::Variable& parameter : llvm::concat<const syntax::Variable>(syntax.results, syntax.parameters)) {
      llvm::Value* address = argument++;
      if (syntax.isKernel && !isAggregate(parameter)) {
        const Type type = address->getType()->isPointerTy() ? kPointer : parameter.type.stored();
        address = body.code().cell({&body.code(), address, type}).address.raw;
      }
      body.bind(parameter.name, {parameter.space, address, parameter.type.stored()});
    }
  }

  /// Where `.loc` gives the lines of the source, they are those of the file that the function starts in.
  const syntax::SourceLine* firstSourceLine(const syntax::Function& syntax) const {
    for (const Statement& statement : *syntax.body) {
      const auto* line = std::get_if<syntax::SourceLine>(&statement);
      if (line && syntax_.files.contains(line->file)) return line;
    }
    return nullptr;
  }

  void define(const syntax::Function& syntax, llvm::Function& function) {
    const syntax::SourceLine* origin = firstSourceLine(syntax);
    const syntax::Position start = origin ? origin->position : syntax.position;
    llvm::DIFile* file = origin ? debug_.createFile(syntax_.files.at(origin->file), "") : file_;
    const std::vector<llvm::Metadata*> untyped(function.arg_size() + 1);
    llvm::DISubprogram* scope = debug_.createFunction(
        file, syntax.name, "", file, start.line, debug_.createSubroutineType(debug_.getOrCreateTypeArray(untyped)),
        start.line, llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition);
    function.setSubprogram(scope);

    Body body(function);
    const auto moveTo = [&](syntax::Position at) {
      body.builder().SetCurrentDebugLocation(llvm::DILocation::get(module_.getContext(), at.line, at.column, scope));
    };
    const auto observe = [&](const Statement& statement) {
      const auto* line = std::get_if<syntax::SourceLine>(&statement);
      const auto* instruction = std::get_if<syntax::Instruction>(&statement);
      if (origin && line && line->file == origin->file) moveTo(line->position);
      if (!origin && instruction) moveTo(instruction->position);
    };
    moveTo(start);
    bindParameters(syntax, function, body);
    body.emit(*syntax.body, {"ptx", [&](const std::string& name) { return find(name); }, true, observe});
    body.builder().CreateRetVoid();
  }

  const syntax::Module& syntax_;
  llvm::Module& module_;
  Layouts& layouts_;
  llvm::DIBuilder debug_;
  llvm::DIFile* file_;
  llvm::IRBuilder<> builder_;
  Code constants_{builder_};
  llvm::StringMap<Symbol> symbols_;
};

}  // namespace

std::unique_ptr<llvm::Module> readModule(const std::string& path, std::string_view text, llvm::LLVMContext& context,
                                         Layouts& layouts) {
  auto module = std::make_unique<llvm::Module>(path, context);
  module->setDataLayout("e-i64:64");
  try {
    const syntax::Module syntax = parseModule(text);
    Reader(path, syntax, *module, layouts).read();
  } catch (const Error& error) {
    Diagnostic diagnostic = error.diagnostics().front();
    diagnostic.location.file = path;
    throw Error(error.failure(), std::move(diagnostic));
  }
  return module;
}

void applyLayouts(const Layouts& layouts, ir::Program& program) {
  for (ir::Kernel& kernel : program.kernels) {
    for (auto [parameter, layout] : llvm::zip(kernel.parameters, layouts.at(kernel.symbol))) {
      parameter.layout = ir::cutToFit(layout, ir::argumentSize(parameter, kernel.typeOf(parameter.value)));
    }
  }
  for (ir::Global& global : program.globals) {
    if (const auto found = layouts.find(global.symbol); found != layouts.end()) {
      global.layout = ir::cutToFit(found->second.front(), global.size);
    }
  }
}

}  // namespace rewarp::ptx
