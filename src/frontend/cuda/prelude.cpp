#include "frontend/cuda/prelude.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

#include "frontend/cuda/clang_errors.h"
#include "frontend/cuda/expansion_limit.h"
#include "frontend/cuda/prelude_flags.h"
#include "runtime/cache.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/installation.h"

namespace rewarp::frontend {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<fs::path>;

std::string stampOf(const fs::path& file) {
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(file.native(), status)) return file.native();
  return fmt::format("{} {} {}", file.native(), status.getSize(),
                     status.getLastModificationTime().time_since_epoch().count());
}

std::string keyOf(const Arguments& command) {
  Hasher key;
  key.add(stampOf(installation::clang()));
  for (const char* searchPath : {"CPATH", "CPLUS_INCLUDE_PATH"}) key.add(environmentVariable(searchPath).value_or(""));
  for (const std::string& argument : command) key.add(argument);
  return key.digest();
}

/// The name changes with a file's size or time, since the precompiled header is then out of date.
std::string entryName(const std::string& key, const Files& files) {
  Hasher name;
  name.add(key);
  for (const fs::path& file : files) name.add(stampOf(file));
  return name.digest();
}

template <typename Names>
std::string joined(const Names& names) {
  std::string text;
  for (const auto& name : names) text += std::string(name) + '\0';
  return text;
}

template <typename Names>
Names parted(llvm::StringRef text) {
  Names names;
  for (const llvm::StringRef name : llvm::split(text, '\0')) {
    if (!name.empty()) names.insert(names.end(), name.str());
  }
  return names;
}

struct Precompiled {
  fs::path header;
  Files files;
  MacroNames tested;
  std::shared_ptr<const void> lease;
};

std::optional<Precompiled> find(const std::string& key, const runtime::Cache& cache) {
  const std::optional<runtime::Cache::Entry> list = cache.find(key + ".prelude");
  if (!list) return std::nullopt;
  auto files = parted<Files>(list->contents);
  const std::string name = entryName(key, files);
  const std::optional<runtime::Cache::Entry> tested = cache.find(name + ".macros");
  const std::optional<runtime::Cache::Entry> header = tested ? cache.find(name + ".pch") : std::nullopt;
  if (!header) return std::nullopt;
  return Precompiled{header->path, std::move(files), parted<MacroNames>(tested->contents), header->lease};
}

Precompiled precompile(Arguments command, const std::string& key, const runtime::Cache& cache) {
  const TemporaryDirectory directory;
  const fs::path output = directory.path() / "prelude.pch";
  const fs::path included = directory.path() / "included";
  llvm::append_range(command, listingHeadersIn(included));
  command.emplace_back("/dev/null");
  const Arguments action{"-fsyntax-only", "-Xclang", "-emit-pch", "-Xclang", "-o", "-Xclang", output.string()};
  const auto start = fs::file_time_type::clock::now();
  const std::vector<Diagnostic> errors = errorsOf(runWithinExpansionLimit(command, action));
  if (!errors.empty()) throw Error(Failure::BadInput, errors);

  Precompiled made{.files = readHeaderList(included)};
  made.tested = testedMacros(made.files);
  const std::string name = entryName(key, made.files);
  const runtime::Cache::Entry header = cache.storeOrThrow(name + ".pch", readFile(output));
  made.header = header.path;
  made.lease = header.lease;
  cache.store(name + ".macros", joined(made.tested));
  // A file that was saved meanwhile may not be what Clang read.
  const auto isFresh = [&, end = fs::file_time_type::clock::now()](const fs::path& file) {
    const fs::file_time_type edited = fs::last_write_time(file);
    return edited >= start && edited <= end;
  };
  cache.store(key + ".prelude", llvm::any_of(made.files, isFresh) ? "" : joined(made.files));
  return made;
}

/// The jobs of a parallel build all miss at once, and one of them does the work.
Precompiled findOrPrecompile(const Arguments& command) {
  const runtime::Cache cache;
  const std::string key = keyOf(command);
  if (std::optional<Precompiled> found = find(key, cache)) return std::move(*found);

  const auto making = cache.lockToMake(key);
  std::optional<Precompiled> found = find(key, cache);
  return found ? std::move(*found) : precompile(command, key, cache);
}

}  // namespace

Prelude textualPrelude(Side side, const std::vector<std::string>& headers) {
  Prelude prelude;
  if (side != Side::Cxx) prelude.flags = {"-include", (installation::cudaHeaders() / "cuda_runtime.h").string()};
  for (const std::string& header : headers) {
    // Clang looks in the working directory first, and that is no part of the key.
    prelude.flags.insert(prelude.flags.end(),
                         {"-include", fs::exists(header) ? fs::absolute(header).string() : header});
  }
  return prelude;
}

Prelude precompiledPrelude(Side side, const Arguments& flags, const std::vector<std::string>& headers) {
  PreludeFlags kept(flags, headers);
  Precompiled precompiled;
  do {
    Arguments command = clangCommand(side);
    llvm::append_range(command, kept.get());
    llvm::append_range(command, textualPrelude(side, headers).flags);
    if (kept.areOfLibrary()) command.emplace_back("-fpch-instantiate-templates");
    precompiled = findOrPrecompile(command);
  } while (kept.areOfLibrary() && kept.keep(precompiled.tested));

  Prelude prelude{.flags = {"-include-pch", precompiled.header.string()},
                  .files = std::move(precompiled.files),
                  .lease = precompiled.lease};
  // Clang would refuse another level of optimisation.
  if (kept.areOfLibrary()) prelude.flags.insert(prelude.flags.end(), {"-Xclang", "-fno-validate-pch"});
  return prelude;
}

}  // namespace rewarp::frontend
