#include <llvm/Config/llvm-config.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/JSON.h>
#include <llvm/TargetParser/Host.h>

#include "backend/cpu/codegen/target.h"
#include "commands.h"
#include "support/installation.h"
#include "support/process.h"

namespace rewarp::compiler {
namespace {

llvm::json::Value pathOf(const std::filesystem::path& tool) {
  if (!llvm::sys::fs::can_execute(tool.string())) return nullptr;
  return llvm::json::fixUTF8(tool.string());
}

llvm::json::Value versionOf(const std::filesystem::path& clang) {
  if (!llvm::sys::fs::can_execute(clang.string())) return nullptr;
  const ProcessResult result = runProcess({clang.string(), "-dumpversion"});
  if (!result.succeeded()) return nullptr;
  return llvm::json::fixUTF8(llvm::StringRef(result.output).trim());
}

void describe() {
  const llvm::json::Value description = llvm::json::Object{
      {"llvm_version", LLVM_VERSION_STRING},
      {"clang", pathOf(installation::clang())},
      {"clang_version", versionOf(installation::clang())},
      {"linker", pathOf(installation::linker())},
      {"processor", llvm::sys::getHostCPUName()},
      {"vector_bits", cpu::selectTarget("").machine.vectorBits},
  };
  llvm::outs() << description << '\n';
}

}  // namespace

Command describeCommand("describe", "Print the tools and the processor in use, as JSON", describe);

}  // namespace rewarp::compiler
