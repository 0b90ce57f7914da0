#include "backend/cpu/codegen/target.h"

#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/AArch64TargetParser.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>
#include <llvm/TargetParser/X86TargetParser.h>

#include "machine/features.h"
#include "support/diagnostic.h"

namespace rewarp::cpu {
namespace {

llvm::Triple tripleOf(const std::string& processor) {
  if (processor.empty()) return llvm::Triple(llvm::sys::getProcessTriple());
  if (llvm::X86::parseArchX86(processor, true) != llvm::X86::CK_None) return llvm::Triple("x86_64-unknown-linux-gnu");
  if (llvm::AArch64::parseCpu(processor)) return llvm::Triple("aarch64-unknown-linux-gnu");
  throw Error(Failure::BadInput, Diagnostic{.code = "unknown_processor",
                                            .message = "`" + processor + "` is not a processor that LLVM knows",
                                            .suggestedFix = "name one such as x86-64-v3, znver4 or neoverse-n1"});
}

Machine describeX86(const llvm::TargetMachine& machine) {
  const llvm::MCSubtargetInfo& subtarget = *machine.getMCSubtargetInfo();
  const std::unique_ptr<llvm::MCSubtargetInfo> usual(
      machine.getTarget().createMCSubtargetInfo(machine.getTargetTriple(), machine.getTargetCPU(), ""));
  const bool avx2 = subtarget.checkFeatures("+avx2");
  const bool avx512 = subtarget.checkFeatures("+avx512bw,+avx512vl,+avx512dq");
  return {.vectorBits = avx512 ? 512U
                        : avx2 ? 256U
                               : 128U,
          .vectorRegisters = avx512 ? 32U : 16U,
          .hasFma = subtarget.checkFeatures("+fma"),
          .convertsHalves = subtarget.checkFeatures("+f16c"),
          .estimatesRoots = avx512,
          .hasGather = avx2,
          .gathersQuickly = usual->checkFeatures("+fast-gather"),
          .smallestMaskedAccess = avx512 ? 1U
                                  : avx2 ? 4U
                                         : 0U,
          .hasMaskRegisters = avx512};
}

constexpr Machine kNeon{.vectorBits = 128, .vectorRegisters = 32, .hasFma = true, .convertsHalves = true};

[[noreturn]] void refuse(const std::string& processor, const std::string& reason) {
  throw Error(Failure::Unsupported,
              Diagnostic{.code = "unsupported_processor",
                         .message = "code for `" + processor + "` " + reason,
                         .suggestedFix = "choose another with --processor, --shape or $REWARP_CPU, whichever named it; "
                                         "`rewarp emit --to asm` compiles for any processor"});
}

}  // namespace

std::string featuresOf(const llvm::TargetMachine& machine) {
  std::string names = " ";
  for (const llvm::SubtargetFeatureKV& feature : machine.getMCSubtargetInfo()->getEnabledProcessorFeatures()) {
    names += std::string(feature.Key) + " ";
  }
  return names;
}

Target selectTarget(const std::string& processor, Use use) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();

  const llvm::Triple triple = tripleOf(processor);
  if (const llvm::Triple own = tripleOf(""); use != Use::Print && triple.getArch() != own.getArch()) {
    refuse(processor, "can be neither linked nor run on this " + own.getArchName().str() + " machine");
  }
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (target == nullptr) throw Error(Failure::Unsupported, Diagnostic{.code = "unknown_processor", .message = problem});

  llvm::SubtargetFeatures features;
  // A virtual machine may hide some of what its processor's name implies.
  if (processor.empty() || (use == Use::Run && processor == llvm::sys::getHostCPUName())) {
    for (const auto& feature : llvm::sys::getHostCPUFeatures()) features.AddFeature(feature.first(), feature.second);
  }
  // Without it LLVM turns a masked gather into a branch for every lane.
  if (triple.isX86()) features.AddFeature("fast-gather");
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  const std::shared_ptr<llvm::TargetMachine> machine(
      target->createTargetMachine(triple, processor.empty() ? llvm::sys::getHostCPUName() : llvm::StringRef(processor),
                                  features.getString(), options, llvm::Reloc::PIC_));
  if (use == Use::Run && !processor.empty()) {
    const std::string missing = rewarp::machine::missingFeatures(featuresOf(*machine));
    if (!missing.empty()) refuse(processor, "cannot run here, as this processor lacks " + missing);
  }
  return {machine, triple.isX86() ? describeX86(*machine) : kNeon};
}

}  // namespace rewarp::cpu
