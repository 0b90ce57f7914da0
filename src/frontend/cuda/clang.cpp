#include "frontend/cuda/clang.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include "frontend/cuda/clang_command.h"
#include "frontend/cuda/clang_errors.h"
#include "frontend/cuda/dialect.h"
#include "frontend/cuda/expansion_limit.h"
#include "frontend/cuda/hidden_lines.h"
#include "frontend/cuda/overlay.h"
#include "frontend/cuda/prelude.h"
#include "support/files.h"
#include "support/limits.h"

namespace rewarp::frontend {
namespace {

namespace fs = std::filesystem;

struct Attempt {
  ProcessResult process;
  std::vector<Diagnostic> errors;
};

/// Runs Clang until no error is left that nvcc would not give.
Attempt runAsNvcc(Arguments arguments, Overlay overlay, const fs::path& directory) {
  Attempt attempt;
  do {
    attempt.process = runWithinExpansionLimit(overlay.addTo(arguments, directory));
    std::vector<Diagnostic> latest = errorsOf(attempt.process);
    // The name was simply undeclared, as the errors before say.
    if (llvm::any_of(latest, blamesStandIn)) break;
    attempt.errors = std::move(latest);
  } while (followNvcc(attempt.errors, arguments, overlay));
  return attempt;
}

/// Runs Clang on `source`, which starts with the prelude. `action` says what to make of it.
TranslationUnit run(Side side, const std::string& source, const CudaOptions& options, const Arguments& action,
                    const Overlay& overlay = {}) {
  const Arguments flags = userFlags(side, options);
  // A precompiled header leaves no text in the preprocessor's output.
  const Prelude prelude = llvm::is_contained(action, "-E") ? textualPrelude(side, options.precompiled)
                                                           : precompiledPrelude(side, flags, options.precompiled);
  const TemporaryDirectory directory;
  const fs::path included = directory.path() / "included";
  Arguments arguments = clangCommand(side);
  llvm::append_range(arguments, llvm::concat<const std::string>(prelude.flags, flags, action));
  llvm::append_range(arguments, listingHeadersIn(included));
  arguments.push_back(asArgument(source));

  Attempt attempt = runAsNvcc(arguments, overlay, directory.path());
  std::string remark;
  if (llvm::any_of(attempt.errors, mayBeInUnusedTemplate)) {
    arguments.insert(arguments.end(), {"-fdelayed-template-parsing", "-Wno-delayed-template-parsing-in-cxx20"});
    Attempt delayed = runAsNvcc(arguments, overlay, directory.path());
    if (delayed.errors.empty()) {
      const SourceLocation& place = attempt.errors.front().location;
      remark = fmt::format(
          "{}:{}: warning: this is an error unless the template is unused, so this file's templates "
          "are parsed late, and also see what is declared after them\n",
          place.file, place.line);
      attempt = std::move(delayed);
    }
  }
  auto& [process, errors] = attempt;

  std::vector<fs::path> read{source};
  if (errors.empty() || fs::exists(included)) llvm::append_range(read, readHeaderList(included));
  for (const fs::path& file : read) rejectHiddenLines(file, overlay.read(file));
  if (!errors.empty()) return {.errors = std::move(errors), .output = std::move(process.output)};

  TranslationUnit unit{.output = std::move(process.output), .warnings = remark + process.errors, .files = {source}};
  llvm::append_range(unit.files, prelude.files);
  llvm::append_range(unit.files, llvm::drop_begin(read));
  return unit;
}

/// A file does not say which standard it follows: it is C++17, as for nvcc, unless C++20 finds less wrong with it.
TranslationUnit runInAnyStandard(const std::string& source, CudaOptions options, const Arguments& action,
                                 const Overlay& overlay = {}) {
  TranslationUnit first = run(Side::Device, source, options, action, overlay);
  const auto isStandard = [](const std::string& flag) { return flag.starts_with("-std="); };
  if (first.errors.empty() || llvm::any_of(options.deviceFlags, isStandard)) return first;
  options.deviceFlags.emplace_back("-std=gnu++20");
  TranslationUnit second = run(Side::Device, source, options, action, overlay);
  return second.errors.size() < first.errors.size() ? std::move(second) : std::move(first);
}

}  // namespace

TranslationUnit runClang(const std::string& source, const CudaOptions& options, std::string_view epilogue) {
  const std::string contents = readFileUpTo(source, kMaxTextBytes);
  Overlay overlay;
  if (!epilogue.empty()) overlay.replace(source, fmt::format("{}\n\n{}", contents, epilogue));
  return runInAnyStandard(source, options, {"-c", "-emit-llvm", "-o", "-"}, overlay);
}

TranslationUnit runHostClang(const std::string& source, const CudaOptions& options) {
  return run(Side::Host, source, options,
             {"-c", "-emit-llvm", "-o", "-", "-Xclang", "-disable-llvm-passes", "-Xclang", "-fcuda-include-gpubinary",
              "-Xclang", "/dev/null"});
}

TranslationUnit runCxxClang(const std::string& source, const CudaOptions& options) {
  return run(Side::Cxx, source, options, {"-c", "-o", "-"});
}

TranslationUnit preprocess(Side side, const std::string& source, const CudaOptions& options) {
  return run(side, source, options, {"-E", "-o", "-"});
}

std::string dumpSyntaxTree(const std::string& source, const CudaOptions& options) {
  return runInAnyStandard(source, options, {"-fsyntax-only", "-Xclang", "-ast-dump"}).output;
}

}  // namespace rewarp::frontend
