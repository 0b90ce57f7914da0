#include "frontend/cuda/clang_command.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

#include "support/cccl.h"
#include "support/files.h"
#include "support/installation.h"
#include "support/process.h"

namespace rewarp::frontend {
namespace {

namespace fs = std::filesystem;

/// The same target on every machine, whatever toolkit it has.
constexpr std::string_view kCudaFlags =
    "-x cuda --cuda-gpu-arch=sm_80 --cuda-feature=+ptx84 -nocudainc -nocudalib --cuda-path=/dev/null "
    "-Xclang -target-sdk-version=12.4 --no-offload-new-driver -Xclang -fcuda-allow-variadic-functions";

constexpr std::string_view kFlags =
    // CUB would otherwise mark its calls for a profiler, with headers of the toolkit's.
    "-DCCCL_DISABLE_NVTX "
    // What nvcc lets pass.
    "-std=gnu++17 -Wno-c++11-narrowing -Wno-register -Wno-reserved-user-defined-literal -Wno-dynamic-exception-spec "
    "-Wno-non-pod-varargs -Wno-missing-template-arg-list-after-template-kw -Wno-invalid-constexpr "
    "-Wno-error=return-mismatch -Wno-error=address-of-temporary -Wno-error=increment-bool "
    "-Wno-error=parentheses -fno-strict-return -Qunused-arguments -fno-color-diagnostics -fno-crash-diagnostics";

constexpr std::string_view kDeviceFlags =
    // IR in the shape of the source, with nothing assumed that a GPU does not need. The importer reads the names.
    "--cuda-device-only -O1 -Xclang -disable-llvm-passes -Xclang -disable-lifetime-markers -fno-finite-loops "
    "-fno-strict-aliasing -fno-delete-null-pointer-checks -fno-math-errno -ffp-contract=fast-honor-pragmas "
    "-fmerge-all-constants -g -Xclang -debug-info-kind=standalone -fno-discard-value-names "
    // Warnings come from the host's side, so that each is printed once.
    "-w -fno-caret-diagnostics -fno-diagnostics-show-option -fno-diagnostics-fixit-info";

constexpr std::string_view kHostFlags =
    // Programs count on signed overflow to wrap wherever g++ lets it, and Clang exploits it in other places.
    "--cuda-host-only -fwrapv "
    // Code written for g++ gets no warning for these.
    "-Wno-unknown-warning-option -Wno-ignored-optimization-argument -Wno-vla-cxx-extension "
    "-Wno-unknown-pragmas -Wno-c99-designator -Wno-cuda-compat -Wno-nan-infinity-disabled -Wno-deprecated-ofast";

/// Some headers, such as omp.h, come with GCC alone. Empty if there is no g++.
const std::string& gccHeaders() {
  static const std::string kFolder = [] {
    const auto compiler = llvm::sys::findProgramByName("g++");
    return compiler ? llvm::StringRef(runProcess({*compiler, "-print-file-name=include"}).output).trim().str() : "";
  }();
  return kFolder;
}

}  // namespace

std::string clangProgram() {
  const fs::path clang = installation::clang();
  if (llvm::sys::fs::can_execute(clang.string()) || clang.parent_path().empty()) return clang.string();
  throw Error(Failure::Unsupported,
              Diagnostic{.code = "missing_tool",
                         .message = fmt::format("compiling CUDA needs Clang 22, which is not at {}", clang.string()),
                         .suggestedFix = "install clang-22, or set REWARP_CLANG to where it is"});
}

Arguments clangCommand(Side side) {
  Arguments arguments{clangProgram()};
  const std::string_view language = side == Side::Cxx ? "-x c++" : kCudaFlags;
  for (const std::string_view flags : {language, kFlags, side == Side::Device ? kDeviceFlags : kHostFlags}) {
    for (const llvm::StringRef flag : llvm::split(flags, ' ')) arguments.push_back(flag.str());
  }
  arguments.insert(arguments.end(), {"-isystem", installation::cudaHeaders().string()});
  if (const auto cccl = installation::ccclHeaders()) arguments.insert(arguments.end(), {"-isystem", cccl->string()});
  return arguments;
}

Arguments userFlags(Side side, const CudaOptions& options) {
  Arguments flags = side == Side::Device ? options.deviceFlags : options.hostFlags;
  for (const std::string& directory : options.includeDirectories) {
    flags.push_back("-I" + (directory.empty() ? "." : asArgument(directory)));
  }
  for (const std::string& define : options.defines) flags.push_back("-D" + define + (define.empty() ? "=" : ""));
  const auto comesLast = [](const std::string& flag) { return flag.starts_with("-idirafter"); };
  if (llvm::none_of(flags, comesLast) && gccHeaders().starts_with('/')) flags.push_back("-idirafter" + gccHeaders());
  return flags;
}

std::string asArgument(const std::string& path) {
  return path.starts_with('-') || path.starts_with('@') ? "./" + path : path;
}

Arguments listingHeadersIn(const fs::path& list) {
  return {"-Xclang", "-sys-header-deps", "-Xclang", "-header-include-file", "-Xclang", list.string()};
}

/// Clang lists one header a line, with a backslash before each quote and backslash.
std::vector<fs::path> readHeaderList(const fs::path& list) {
  const std::string text = readFile(list);
  std::vector<fs::path> files;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    std::string path;
    for (size_t i = 0; i < line.size(); ++i) path += line[line[i] == '\\' && i + 1 < line.size() ? ++i : i];
    if (!path.empty()) files.emplace_back(path);
  }
  return files;
}

}  // namespace rewarp::frontend
