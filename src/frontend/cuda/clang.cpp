#include "frontend/cuda/clang.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "frontend/cuda/clang_command.h"
#include "frontend/cuda/clang_errors.h"
#include "frontend/cuda/prelude.h"
#include "support/files.h"

namespace rewarp::frontend {
namespace {

namespace fs = std::filesystem;

/// nvcc skips the constructor of a __shared__ variable, where Clang refuses it. Asks host_defines.h to leave each such
/// variable uninitialised, and returns whether there is a new one.
bool skipSharedConstructors(const std::vector<Diagnostic>& errors, Arguments& arguments) {
  const size_t before = arguments.size();
  for (const Diagnostic& error : errors) {
    if (error.message != "initialization is not supported for __shared__ variables") continue;
    const std::string define =
        fmt::format("-D__rewarp_shared_at_{}=,static __attribute__((loader_uninitialized))", error.location.line);
    if (!llvm::is_contained(arguments, define)) arguments.push_back(define);
  }
  return arguments.size() > before;
}

/// Runs Clang on `source`, which starts with the prelude. `action` says what to make of it.
TranslationUnit run(Side side, const std::string& source, const CudaOptions& options, const Arguments& action) {
  const Arguments flags = userFlags(side, options);
  // A precompiled header leaves no text in the preprocessor's output.
  const Prelude prelude = llvm::is_contained(action, "-E") ? textualPrelude(options.precompiled)
                                                           : precompiledPrelude(side, flags, options.precompiled);
  const TemporaryDirectory directory;
  const fs::path included = directory.path() / "included";
  Arguments arguments = clangCommand(side);
  llvm::append_range(arguments, llvm::concat<const std::string>(prelude.flags, flags, action));
  llvm::append_range(arguments, listingHeadersIn(included));
  arguments.push_back(asArgument(source));

  ProcessResult process;
  std::vector<Diagnostic> errors;
  do {
    process = runProcess(arguments);
    errors = errorsOf(process);
  } while (skipSharedConstructors(errors, arguments));
  if (!errors.empty()) return {.errors = std::move(errors), .output = std::move(process.output)};

  TranslationUnit unit{.output = std::move(process.output), .warnings = std::move(process.errors), .files = {source}};
  llvm::append_range(unit.files, prelude.files);
  llvm::append_range(unit.files, readHeaderList(included));
  return unit;
}

/// A file does not say which standard it follows: it is C++17, as for nvcc, unless C++20 finds less wrong with it.
TranslationUnit runInAnyStandard(const std::string& source, CudaOptions options, const Arguments& action) {
  TranslationUnit first = run(Side::Device, source, options, action);
  const auto isStandard = [](const std::string& flag) { return flag.starts_with("-std="); };
  if (first.errors.empty() || llvm::any_of(options.deviceFlags, isStandard)) return first;
  options.deviceFlags.emplace_back("-std=gnu++20");
  TranslationUnit second = run(Side::Device, source, options, action);
  return second.errors.size() < first.errors.size() ? std::move(second) : std::move(first);
}

/// Writes a virtual file system in which `source` has other contents, but the same name and neighbours.
fs::path writeOverlay(const std::string& source, const std::string& contents, const fs::path& directory) {
  writeFile(directory / "source.cu", contents);
  llvm::vfs::YAMLVFSWriter writer;
  writer.setUseExternalNames(false);
  // Clang takes the working directory from $PWD, as this does, and that may go through a link.
  llvm::SmallString<128> absolute(source);
  if (const std::error_code error = llvm::sys::fs::make_absolute(absolute)) throw std::system_error(error);
  writer.addFileMapping(fs::path(absolute.c_str()).lexically_normal().string(), (directory / "source.cu").string());
  std::string text;
  llvm::raw_string_ostream stream(text);
  writer.write(stream);
  writeFile(directory / "overlay.yaml", text);
  return directory / "overlay.yaml";
}

}  // namespace

TranslationUnit runClang(const std::string& source, const CudaOptions& options, std::string_view epilogue) {
  const std::string contents = readFile(source);
  const TemporaryDirectory directory;
  Arguments action{"-c", "-emit-llvm", "-o", "-"};
  if (!epilogue.empty()) {
    const fs::path overlay = writeOverlay(source, fmt::format("{}\n\n{}", contents, epilogue), directory.path());
    action.insert(action.end(), {"-ivfsoverlay", overlay.string()});
  }
  return runInAnyStandard(source, options, action);
}

TranslationUnit runHostClang(const std::string& source, const CudaOptions& options) {
  return run(Side::Host, source, options,
             {"-c", "-emit-llvm", "-o", "-", "-Xclang", "-disable-llvm-passes", "-Xclang", "-fcuda-include-gpubinary",
              "-Xclang", "/dev/null"});
}

TranslationUnit preprocess(Side side, const std::string& source, const CudaOptions& options) {
  return run(side, source, options, {"-E", "-o", "-"});
}

std::string dumpSyntaxTree(const std::string& source, const CudaOptions& options) {
  return runInAnyStandard(source, options, {"-fsyntax-only", "-Xclang", "-ast-dump"}).output;
}

}  // namespace rewarp::frontend
