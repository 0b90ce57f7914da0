#include "frontend/cuda/prelude.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "frontend/cuda/clang_errors.h"
#include "runtime/cache.h"
#include "runtime/compiler.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/installation.h"

namespace rewarp::frontend {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<fs::path>;

/// The flag as the prelude is compiled with it, or none if it makes no difference there. rewarp's and the system's
/// headers test only reserved names, so that most builds share one prelude. A caller's own headers may test anything.
std::optional<std::string> inPrelude(llvm::StringRef flag, bool hasHeaders) {
  if (flag.starts_with("-W") || flag.starts_with("-include") || flag.starts_with("-cuid=")) return std::nullopt;
  if (flag.starts_with("-D") || flag.starts_with("-U")) {
    const llvm::StringRef name = flag.drop_front(2);
    const bool isReserved = name.starts_with("_") || name.starts_with("NDEBUG") || name.starts_with("CUDA");
    if (!hasHeaders && !isReserved) return std::nullopt;
  }
  for (const llvm::StringRef search : {"-I", "-isystem", "-iquote", "-idirafter"}) {
    if (!flag.consume_front(search)) continue;
    if (!hasHeaders) return std::nullopt;
    return search.str() + fs::absolute(flag.str()).string();
  }
  return flag.str();
}

std::string keyOf(const Arguments& command) {
  Hasher key;
  key.add(runtime::compilerIdentity());
  for (const char* searchPath : {"CPATH", "CPLUS_INCLUDE_PATH"}) key.add(environmentVariable(searchPath).value_or(""));
  for (const std::string& argument : command) key.add(argument);
  return key.digest();
}

/// The name changes with a file's size or time, since Clang then refuses the precompiled header.
std::string entryName(const std::string& key, const Files& files) {
  Hasher name;
  name.add(key);
  for (const fs::path& file : files) {
    std::error_code missing;
    name.add(fmt::format("{} {} {}", file.native(), fs::file_size(file, missing),
                         fs::last_write_time(file, missing).time_since_epoch().count()));
  }
  return name.digest() + ".pch";
}

Prelude precompiledAs(const runtime::Cache::Entry& entry, Files files) {
  return {.flags = {"-include-pch", entry.path.string()}, .files = std::move(files)};
}

Prelude precompile(Arguments command, const std::string& key, const runtime::Cache& cache) {
  const TemporaryDirectory directory;
  const fs::path output = directory.path() / "prelude.pch";
  const fs::path included = directory.path() / "included";
  llvm::append_range(command, listingHeadersIn(included));
  command.insert(command.end(),
                 {"-fsyntax-only", "-Xclang", "-emit-pch", "-Xclang", "-o", "-Xclang", output.string(), "/dev/null"});
  const auto start = fs::file_time_type::clock::now();
  const std::vector<Diagnostic> errors = errorsOf(runProcess(command));
  if (!errors.empty()) throw Error(Failure::BadInput, errors);

  const Files files = readHeaderList(included);
  const runtime::Cache::Entry entry = cache.store(entryName(key, files), readFile(output));
  std::string list;
  for (const fs::path& file : files) list += file.native() + '\0';
  // A file that was saved meanwhile may not be what Clang read.
  const auto isFresh = [&, end = fs::file_time_type::clock::now()](const fs::path& file) {
    const fs::file_time_type edited = fs::last_write_time(file);
    return edited >= start && edited <= end;
  };
  cache.store(key + ".prelude", llvm::any_of(files, isFresh) ? "" : list);
  return precompiledAs(entry, files);
}

}  // namespace

Prelude textualPrelude(const std::vector<std::string>& headers) {
  Prelude prelude{.flags = {"-include", (installation::cudaHeaders() / "cuda_runtime.h").string()}};
  for (const std::string& header : headers) {
    // Clang looks in the working directory first, and that is no part of the key.
    prelude.flags.insert(prelude.flags.end(),
                         {"-include", fs::exists(header) ? fs::absolute(header).string() : header});
  }
  return prelude;
}

Prelude precompiledPrelude(Side side, const Arguments& flags, const std::vector<std::string>& headers) {
  Arguments command = clangCommand(side);
  for (const std::string& flag : flags) {
    if (const std::optional<std::string> kept = inPrelude(flag, !headers.empty())) command.push_back(*kept);
  }
  llvm::append_range(command, textualPrelude(headers).flags);

  const runtime::Cache cache;
  const std::string key = keyOf(command);
  if (const std::optional<runtime::Cache::Entry> list = cache.find(key + ".prelude")) {
    Files files;
    for (const llvm::StringRef file : llvm::split(list->contents, '\0')) {
      if (!file.empty()) files.emplace_back(file.str());
    }
    if (const auto entry = cache.find(entryName(key, files))) return precompiledAs(*entry, std::move(files));
  }
  return precompile(std::move(command), key, cache);
}

}  // namespace rewarp::frontend
