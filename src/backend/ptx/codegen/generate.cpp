#include "backend/ptx/codegen/generate.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "backend/llvm/passes.h"
#include "backend/ptx/codegen/body.h"
#include "backend/ptx/codegen/product_entry.h"
#include "backend/ptx/codegen/shorten_addresses.h"
#include "backend/ptx/select/names.h"

namespace rewarp::nvptx {
namespace {

/// Not LLVM's -O2: threading jumps and unswitching loops would undo the selection's guards and copy convergent ops.
constexpr const char* kPasses =
    "function(simplifycfg,sroa,nvvm-intr-range,infer-address-spaces,early-cse<memssa>,instcombine<no-verify-fixpoint>,"
    "loop-mssa(loop-rotate,licm),simplifycfg,loop-unroll<O3>,sroa,early-cse<memssa>,"
    "instcombine<no-verify-fixpoint>,loop-mssa(licm),simplifycfg,adce)";
constexpr const char* kLeastPasses = "function(infer-address-spaces,dce)";

std::unique_ptr<llvm::TargetMachine> createMachine(const Architecture& architecture) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  // Which accesses are vectors is the selection's decision alone, so that its findings are the whole truth.
  llvm::cl::Option* vectorizer = llvm::cl::getRegisteredOptions().lookup("disable-nvptx-load-store-vectorizer");
  if (vectorizer == nullptr || vectorizer->addOccurrence(0, "", "true"))
    internalError("LLVM's vectoriser has no switch");

  const llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (target == nullptr) internalError(problem);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, architecture.name, fmt::format("+ptx{}", architecture.isaVersion), options, std::nullopt));
}

/// LLVM numbers an entry's parameters. With their own names, the kernel's spec also binds to the PTX.
llvm::StringMap<std::string> nameParameters(const ir::Kernel& kernel, llvm::ArrayRef<std::string> entries) {
  llvm::StringMap<std::string> names;
  for (const auto& [i, parameter] : llvm::enumerate(kernel.parameters)) {
    const std::string& name = parameter.name;
    if (name != toIdentifier(name) || name.starts_with("param_") || ('_' + name).starts_with(Product::kEntrySuffix) ||
        std::ranges::count(kernel.parameters, name, &ir::Parameter::name) != 1) {
      continue;
    }
    for (const std::string& entry : entries)
      names[fmt::format("{}_param_{}", entry, i)] = fmt::format("{}_{}", entry, name);
  }
  return names;
}

/// Renames whole words, and drops the lines that only LLVM needs.
std::string tidy(llvm::StringRef text, const llvm::StringMap<std::string>& names) {
  const auto isInWord = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '$'; };
  std::string result;
  for (llvm::StringRef line : llvm::split(text, '\n')) {
    const llvm::StringRef content = line.trim();
    if (content.starts_with("//") || content.starts_with("$L__tmp") || content.starts_with("$L__func_")) continue;
    if (content.empty() && (result.empty() || result.ends_with("\n\n"))) continue;
    while (!line.empty()) {
      const llvm::StringRef word = line.take_front(std::max<size_t>(line.take_while(isInWord).size(), 1));
      const auto renamed = names.find(word);
      result += renamed != names.end() ? llvm::StringRef(renamed->second) : word;
      line = line.drop_front(word.size());
    }
    result += '\n';
  }
  return result;
}

}  // namespace

std::string generate(ir::Program program, const Target& target, const std::optional<Product>& product, bool optimize) {
  const std::unique_ptr<llvm::TargetMachine> machine = createMachine(*target.architecture);
  llvm::LLVMContext context;
  llvm::Module module("", context);
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());

  ir::Kernel& kernel = program.kernels.at(0);
  Unit unit(module, program, target, optimize);
  std::vector<std::string> entries;
  const auto addEntry = [&](const char* suffix, std::optional<Dim3> block, const auto& fill) {
    llvm::Function* entry = unit.beginEntry(kernel, entries.emplace_back(entryName(kernel) + suffix), block);
    fill(llvm::to_vector_of<llvm::Value*>(llvm::make_pointer_range(entry->args())));
    unit.b.CreateRetVoid();
    llvm::EliminateUnreachableBlocks(*entry);
  };
  const Selection selection = select(program, kernel, target);
  addEntry("", target.block,
           [&](llvm::ArrayRef<llvm::Value*> arguments) { Body(unit, kernel, selection).emit(arguments); });
  if (product) {
    addEntry(Product::kEntrySuffix, Dim3{Product::kThreads}, [&](llvm::ArrayRef<llvm::Value*> arguments) {
      emitProduct(unit, arguments, *product, program.kernels.at(1));
    });
  }
  unit.finish();

  std::string flaws;
  llvm::raw_string_ostream stream(flaws);
  if (llvm::verifyModule(module, &stream)) internalError("the generated LLVM IR is invalid: " + flaws);
  runPasses(module, *machine, optimize ? kPasses : kLeastPasses);
  if (optimize) {
    llvm::for_each(module, shortenAddresses);
    runPasses(module, *machine, "function(instsimplify,early-cse,dce,loop-simplify,sink)");
  }
  // Only now, as the optimiser would make the size a constant and unroll the loops over it.
  for (const std::string& name : llvm::drop_begin(entries, target.block ? 0 : 1)) {
    llvm::Function& entry = *module.getFunction(name);
    entry.addFnAttr("nvvm.reqntid", entry.getFnAttribute("nvvm.maxntid").getValueAsString());
    entry.removeFnAttr("nvvm.maxntid");
  }
  return tidy(emitFile(module, *machine, llvm::CodeGenFileType::AssemblyFile), nameParameters(kernel, entries));
}

}  // namespace rewarp::nvptx
