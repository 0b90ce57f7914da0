#include "backend/cpu/codegen/library.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include "backend/cpu/codegen/generate.h"
#include "backend/cpu/codegen/link.h"
#include "backend/cpu/codegen/target.h"
#include "backend/cpu/image.h"

namespace rewarp::cpu {
namespace {

/// Builds the abi::Image and the library's own functions.
class Glue {
 public:
  explicit Glue(llvm::Module& module) : module_(module), b_(module.getContext()) {}

  void defineImage(const LibraryOptions& options, const llvm::TargetMachine& machine) {
    std::vector<llvm::Constant*> variants;
    for (size_t i = 0; i < options.variants.size(); ++i) {
      for (const char* symbol : {abi::kEntrySymbol, abi::kInfoSymbol}) {
        variants.push_back(module_.getOrInsertGlobal(symbol + std::to_string(i), b_.getInt8Ty()));
      }
    }
    llvm::Constant* image = llvm::ConstantStruct::getAnon(
        {text(options.description), b_.getInt64(options.description.size()), text(machine.getTargetCPU()),
         text(featuresOf(machine)), constant(llvm::ConstantStruct::getAnon(variants))});
    llvm::GlobalVariable* global = constant(image);
    global->setName(abi::kImageSymbol);
    global->setLinkage(llvm::GlobalValue::ExternalLinkage);
  }

  void defineFunctions(const LibraryOptions& options) {
    llvm::Type* pointer = b_.getPtrTy();
    llvm::Type* integer = b_.getInt32Ty();
    forward("__tvm_ffi_" + options.name, abi::kPackedCallSymbol, integer, {pointer, pointer, integer, pointer});
    forward(options.function + "_last_error", abi::kLastErrorSymbol, pointer, {});
    forward(options.function + "_abi_version", abi::kVersionSymbol, integer, {});

    std::vector<llvm::Type*> parameters;
    for (const char letter : options.parameters) parameters.push_back(typeOf(letter));
    llvm::Function& plain = begin(options.function, integer, parameters);
    llvm::Value* addresses = b_.CreateAlloca(llvm::ArrayType::get(pointer, parameters.size()));
    for (llvm::Argument& argument : plain.args()) {
      llvm::Value* copy = b_.CreateAlloca(argument.getType());
      b_.CreateStore(&argument, copy);
      b_.CreateStore(copy, b_.CreateConstGEP1_32(pointer, addresses, argument.getArgNo()));
    }
    b_.CreateRet(b_.CreateCall(module_.getOrInsertFunction(abi::kPlainCallSymbol, integer, pointer), {addresses}));
  }

  const std::vector<std::string>& exported() const { return exported_; }

 private:
  llvm::GlobalVariable* constant(llvm::Constant* value) {
    return new llvm::GlobalVariable(module_, value->getType(), true, llvm::GlobalValue::PrivateLinkage, value);
  }

  llvm::Constant* text(llvm::StringRef bytes) {
    return constant(llvm::ConstantDataArray::getString(module_.getContext(), bytes));
  }

  llvm::Type* typeOf(char letter) {
    if (const size_t place = std::string_view("bhiq").find(letter); place < 4) return b_.getIntNTy(8U << place);
    return letter == 'f' ? b_.getFloatTy() : letter == 'd' ? b_.getDoubleTy() : b_.getPtrTy();
  }

  llvm::Function& begin(const std::string& name, llvm::Type* result, llvm::ArrayRef<llvm::Type*> parameters) {
    auto* function = llvm::Function::Create(llvm::FunctionType::get(result, parameters, false),
                                            llvm::Function::ExternalLinkage, exported_.emplace_back(name), module_);
    b_.SetInsertPoint(llvm::BasicBlock::Create(module_.getContext(), "", function));
    return *function;
  }

  void forward(const std::string& name, const char* target, llvm::Type* result,
               llvm::ArrayRef<llvm::Type*> parameters) {
    llvm::Function& function = begin(name, result, parameters);
    const llvm::SmallVector<llvm::Value*> arguments(llvm::make_pointer_range(function.args()));
    llvm::CallInst* call = b_.CreateCall(module_.getOrInsertFunction(target, function.getFunctionType()), arguments);
    call->setTailCall();
    b_.CreateRet(call);
  }

  llvm::Module& module_;
  llvm::IRBuilder<> b_;
  std::vector<std::string> exported_;
};

}  // namespace

std::string generateLibrary(const LibraryOptions& options) {
  const Target target = selectTarget(options.processor, Use::Link);
  llvm::LLVMContext context;
  llvm::Module module("library", context);
  module.setTargetTriple(target.llvm->getTargetTriple());
  module.setDataLayout(target.llvm->createDataLayout());
  Glue glue(module);
  glue.defineImage(options, *target.llvm);
  glue.defineFunctions(options);

  // This code runs before the host has checked the processor, so it is for the least of them.
  const Target least = selectTarget(target.llvm->getTargetTriple().isX86() ? "x86-64" : "generic");
  std::vector<std::filesystem::path> objects = options.variants;
  objects.push_back(options.host);
  return linkLibrary(emitObject(module, *least.llvm), objects, glue.exported());
}

}  // namespace rewarp::cpu
