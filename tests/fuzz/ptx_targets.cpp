// PTX as a whole file and as the text of an `asm`, each through the importer.

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/SourceMgr.h>

#include "frontend/cuda/entry.h"
#include "frontend/cuda/modules.h"
#include "frontend/ptx/inline_asm.h"
#include "frontend/ptx/module.h"
#include "target.h"

namespace rewarp::fuzz {
namespace {

constexpr const char* kKernel = R"(
  define ptx_kernel void @k(ptr %memory, float %real) {
    %result = call i32 asm sideeffect "", "=r,l,f,n"(ptr %memory, float %real, i32 8)
    store i32 %result, ptr %memory
    ret void
  })";

/// The seeds' registers get values that no pass can know, and are all used afterwards.
constexpr std::string_view kPrologue =
    ".reg .b16 h; .reg .b32 r, s; .reg .b64 w, a; .reg .f32 f; .reg .f64 d; .reg .pred p;"
    "mov.b64 a, $1; mov.f32 f, $2; ld.b16 h, [a]; ld.v2.b32 {r, s}, [a]; ld.b64 w, [a]; ld.f64 d, [a];"
    "setp.lt.u32 p, r, s;\n";
constexpr std::string_view kEpilogue =
    "\nst.b16 [a], h; st.b64 [a+8], w; st.f32 [a+16], f; st.f64 [a+24], d; selp.b32 $0, r, s, p;";

void checkModule(llvm::Module& module, const std::optional<ptx::Layouts>& layouts) {
  std::string flaws;
  llvm::raw_string_ostream stream(flaws);
  const bool isBroken = llvm::verifyModule(module, &stream);
  require(!isBroken, "LLVM's verifier accepts the module: " + flaws);

  const frontend::CudaOptions options{.sources = {"k.ptx"}};
  ir::Program program =
      mayRefuse([&] { return frontend::toProgram(module, frontend::selectKernels(module, options), options.sources); });
  if (layouts) ptx::applyLayouts(*layouts, program);
  checkProgram(program);
  for (const ir::Kernel& kernel : program.kernels) {
    if (!kernel.rejections.empty()) throw Refusal{kernel.rejections.front().reason};
  }
}

Inputs fileSeeds() { return projectFiles("tests/unit", ".ptx") + seedsIn("ptx_files.txt"); }

void checkFile(std::string_view text) {
  llvm::LLVMContext context;
  ptx::Layouts layouts;
  const auto module = mayRefuse([&] { return ptx::readModule("k.ptx", text, context, layouts); });
  checkModule(*module, layouts);
}

Inputs assemblySeeds() { return seedsIn("ptx_instructions.txt", "\n"); }

void checkAssembly(std::string_view statements) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  const auto module = llvm::parseAssemblyString(kKernel, problem, context);
  auto& call = llvm::cast<llvm::CallInst>(module->getFunction("k")->front().front());
  const std::string text = std::string(kPrologue).append(statements).append(kEpilogue);
  const auto* empty = llvm::cast<llvm::InlineAsm>(call.getCalledOperand());
  call.setCalledOperand(llvm::InlineAsm::get(call.getFunctionType(), text, empty->getConstraintString(), true));
  ptx::lowerInlineAsm(*module);
  checkModule(*module, std::nullopt);
}

}  // namespace

std::vector<Target> ptxTargets() {
  return {{"ptx_file", fileSeeds, checkFile, 500}, {"ptx_asm", assemblySeeds, checkAssembly, 500}};
}

}  // namespace rewarp::fuzz
