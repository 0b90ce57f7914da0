#include "backend/cpu/codegen/generate.h"

#include <fmt/core.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Target/TargetMachine.h>

#include "backend/cpu/abi.h"
#include "backend/cpu/codegen/entry.h"
#include "backend/cpu/codegen/forward_stores.h"
#include "backend/cpu/codegen/guard_stores.h"
#include "backend/cpu/codegen/link.h"
#include "backend/cpu/codegen/long_blocks.h"
#include "backend/cpu/codegen/target.h"
#include "backend/cpu/lower/lower.h"
#include "backend/llvm/passes.h"
#include "ir/text.h"
#include "ir/verify.h"

namespace rewarp::cpu {
namespace {

/// The code is vectorised already. InstCombine is left out as well: it narrows masks to vectors of i1, which cost a
/// pack and an unpack in every basic block where there are no mask registers.
constexpr const char* kPasses =
    "function(unreachableblockelim,mem2reg,early-cse<memssa>,simplifycfg,adce,"
    "loop-mssa(loop-rotate,licm),instsimplify,early-cse<memssa>,simplifycfg,adce)";
constexpr const char* kLeastPasses = "function(unreachableblockelim,mem2reg,adce)";

void setOption(const char* name, const char* value) {
  llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup(name);
  if (option == nullptr || option->addOccurrence(0, "", value)) internalError(fmt::format("LLVM has no -{}", name));
}

/// LLVM has only process-wide switches for these.
void tuneCodeGenerator(bool overflowsRegisters) {
  // With more live values in a loop than registers, splitting their ranges makes them evict each other in long chains
  // of moves.
  if (overflowsRegisters) setOption("grow-region-complexity-budget", "0");
  // The processor redoes this scheduler's work.
  setOption("post-RA-scheduler", "false");
}

std::string printRemarks(const ir::Program& program, const Remarks& remarks) {
  std::string text;
  for (const auto& [location, remark] : remarks) {
    const SourceLocation source = program.resolve(location);
    text += fmt::format("{}:{}:{}: {}\n", source.file, source.line, source.column, remark);
  }
  return text;
}

}  // namespace

std::string emitObject(llvm::Module& module, llvm::TargetMachine& machine) {
  return emitFile(module, machine, llvm::CodeGenFileType::ObjectFile);
}

std::string generate(ir::Program program, size_t index, const CodeOptions& options, const std::string& suffix) {
  const Use use = options.output != OutputKind::SharedObject ? Use::Print : suffix.empty() ? Use::Run : Use::Link;
  Target target = selectTarget(options.processor, use);
  target.machine.request(options.gang.lanes, options.gang.threads);
  ir::Kernel& kernel = program.kernels.at(index);
  lower(kernel, {options.variant.block, !options.variant.huge, options.variant.disjoint, options.optimize,
                 target.machine, options.variant.merged});
  if (const auto faults = ir::verify(program); !faults.empty()) internalError("after lowering, " + faults[0].message);
  if (options.output == OutputKind::LoweredIr) return ir::print(program, {.locations = false});

  llvm::LLVMContext context;
  llvm::Module module(kernel.name, context);
  module.setTargetTriple(target.llvm->getTargetTriple());
  module.setDataLayout(target.llvm->createDataLayout());
  const auto [remarks, overflowsRegisters] = emitEntry(module, kernel, options.variant, target.machine);
  if (options.output == OutputKind::Remarks) return printRemarks(program, remarks);
  runPasses(module, *target.llvm, options.optimize ? kPasses : kLeastPasses);
  if (options.optimize) forwardStores(*module.getFunction(abi::kEntrySymbol)->getArg(abi::kScratchArgument));
  tuneCodeGenerator(overflowsRegisters);
  splitLongBlocks(module);
  guardStores(module, target.machine);

  std::string text;
  llvm::raw_string_ostream stream(text);
  if (llvm::verifyModule(module, &stream)) internalError("the generated LLVM IR is invalid: " + text);
  switch (options.output) {
    case OutputKind::LlvmIr: stream << module; return text;
    case OutputKind::Assembly: return emitFile(module, *target.llvm, llvm::CodeGenFileType::AssemblyFile);
    default: break;
  }
  if (suffix.empty()) return linkSharedObject(emitObject(module, *target.llvm));
  for (const char* symbol : {abi::kEntrySymbol, abi::kInfoSymbol})
    module.getNamedValue(symbol)->setName(symbol + suffix);
  return emitObject(module, *target.llvm);
}

}  // namespace rewarp::cpu
