#include "frontend/cuda/clang_errors.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <csignal>

#include "support/cccl.h"
#include "support/installation.h"
#include "support/limits.h"

namespace rewarp::frontend {
namespace {

std::vector<Diagnostic> locatedErrors(llvm::StringRef text) {
  const llvm::Regex located("^(.+):([0-9]+):([0-9]+): (fatal error|error|warning|note): (.*)$");
  std::vector<Diagnostic> errors;
  bool inError = false;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    llvm::SmallVector<llvm::StringRef> match;
    if (!located.match(line, &match)) continue;
    SourceLocation location{match[1].str()};
    llvm::to_integer(match[2], location.line, 10);
    llvm::to_integer(match[3], location.column, 10);
    if (match[4] != "note") {
      inError = match[4] != "warning";
      if (inError) errors.push_back({.code = "compile_error", .message = match[5].str(), .location = location});
    } else if (inError) {
      errors.back().related.push_back({location, match[5].str()});
    }
  }
  return errors;
}

void rejectDeviceLaunches(const std::vector<Diagnostic>& errors) {
  for (const Diagnostic& error : errors) {
    // The second is what Clang says with -rdc.
    if (!error.message.starts_with("kernel launch from __device__") && !error.message.ends_with(" cudaLaunchDevice"))
      continue;
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "unsupported_construct",
                           .message = "a launch from device code (dynamic parallelism) is not supported",
                           .location = error.location,
                           .suggestedFix = "launch that kernel from the host"});
  }
}

/// A call that rewarp's headers mark as lacking is no fault of the source.
void rejectLackingCalls(std::vector<Diagnostic> errors) {
  std::erase_if(errors, [](const Diagnostic& error) {
    return !llvm::StringRef(error.message).contains("' is unavailable: rewarp ");
  });
  for (Diagnostic& error : errors) {
    error.code = "unsupported_construct";
    error.related.clear();
  }
  if (!errors.empty()) throw Error(Failure::Unsupported, std::move(errors));
}

/// Refuses a source whose first error comes of including one of NVIDIA's libraries. Such a header is either missing,
/// or is an installed toolkit's and clashes with rewarp's own.
void rejectLibraries(llvm::StringRef text) {
  const llvm::Regex step(
      "^(In file included from )?([^:]+):([0-9]+):($|[0-9]+: (fatal )?error: ('(.*)' file not found)?)");
  const llvm::Regex library(
      "^(/usr/.*include/)?((nccl|nvml|nvrtc|nvjpeg|nvcomp|nvshmemx?|npp[a-z_]*|cupti[a-z_]*|cufile|cutensor)\\.h|"
      "cuda(_(fp[46]|awbarrier|occupancy|e?gl_interop)|GL|Profiler|Typedefs)\\.h|"
      "cu(blas|dnn|fft|rand|solver|sparse)[A-Za-z0-9_]*\\.h|(cute|cutlass|nvtx3|(cub|cuda|thrust))/.*)$");
  SourceLocation includer;
  const auto check = [&](llvm::StringRef header) {
    llvm::SmallVector<llvm::StringRef> match;
    if (!library.match(header, &match)) return;
    if (!match.back().empty() && !installation::ccclHeaders()) {
      throw Error(Failure::Unsupported,
                  Diagnostic{.code = "missing_tool",
                             .message = fmt::format("<{}> needs CCCL, which is not installed", match[2].str()),
                             .location = includer,
                             .suggestedFix = std::string(installation::kCcclRemedy)});
    }
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "unsupported_construct",
                           .message = fmt::format("rewarp has no <{}>", match[2].str()),
                           .location = includer,
                           .suggestedFix = "if the kernel does not use it, move the kernel to a file without it"});
  };
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    llvm::SmallVector<llvm::StringRef> match;
    if (!step.match(line, &match)) return;
    const bool isOwn = match[2].contains("/share/rewarp/") || match[2].contains("/cuda_cccl/");
    if (match[2].starts_with("/usr/") && !isOwn) check(match[2]);
    includer = {match[2].str()};
    llvm::to_integer(match[3], includer.line, 10);
    if (match[1].empty()) return check(match[7]);
  }
}

/// Clang reports a full disk as a crash of its own.
void rejectFailedWrites(llvm::StringRef text) {
  const llvm::Regex failed("(IO failure on output stream: |unable to open output file '.*': ')([^']*)",
                           llvm::Regex::Newline);
  llvm::SmallVector<llvm::StringRef> match;
  if (!failed.match(text, &match)) return;
  throw Error(Failure::BadInput, Diagnostic{.code = "file_error",
                                            .message = "Clang cannot write a temporary file: " + match[2].str(),
                                            .suggestedFix = "make room in $TMPDIR, or name another folder there"});
}

/// An older Clang fails on rewarp's flags, which is no fault of the source.
void rejectOtherVersions() {
  const std::string clang = installation::clang();
  const ProcessResult version = runProcess({clang, "-dumpversion"});
  if (!version.succeeded() || version.output.starts_with("22.")) return;
  throw Error(Failure::Unsupported,
              Diagnostic{.code = "missing_tool",
                         .message = fmt::format("compiling CUDA needs Clang 22, and {} is version {}", clang,
                                                llvm::StringRef(version.output).trim().str()),
                         .suggestedFix = "install clang-22, or set REWARP_CLANG to where it is"});
}

}  // namespace

std::vector<Diagnostic> errorsOf(const ProcessResult& clang) {
  if (clang.succeeded()) return {};
  throwIfOutOfResources("Clang", clang);
  rejectFailedWrites(clang.errors);
  rejectLibraries(clang.errors);
  std::vector<Diagnostic> errors = locatedErrors(clang.errors);
  rejectDeviceLaunches(errors);
  rejectLackingCalls(errors);
  if (errors.empty() && clang.signal == SIGSEGV) {
    throw Error(Failure::BadInput,
                Diagnostic{.code = "compile_error",
                           .message = "Clang crashed, as it does when an expression nests too deep for its stack",
                           .suggestedFix = "split any expression of thousands of terms, or raise `ulimit -s`"});
  }
  if (errors.empty()) {
    rejectOtherVersions();
    errors.push_back(
        {.code = "compile_error",
         .message = fmt::format("Clang {}: {}", clang.ending(), llvm::StringRef(clang.errors).trim().str())});
  }
  return errors;
}

}  // namespace rewarp::frontend
