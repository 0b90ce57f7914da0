#include "support/installation.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include "support/diagnostic.h"
#include "support/environment.h"
#include "support/programs.h"

namespace rewarp::installation {
namespace {

namespace fs = std::filesystem;

fs::path thisModule() {
  Dl_info info;
  link_map* module = nullptr;
  dladdr1(reinterpret_cast<void*>(&thisModule), &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
  // The loader has no name for the executable itself.
  const fs::path name = module != nullptr && *module->l_name != '\0' ? module->l_name : "/proc/self/exe";
  std::error_code error;
  const fs::path resolved = fs::canonical(name, error);
  return error ? name : resolved;
}

fs::path findPrefix() {
  const fs::path module = thisModule();
  for (fs::path folder = module.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    std::error_code ignored;
    if (fs::is_directory(folder / "share/rewarp", ignored)) return folder;
  }
  throw Error(Failure::Unsupported,
              Diagnostic{.code = "missing_tool",
                         .message = fmt::format("no folder above '{}' holds share/rewarp", module.string()),
                         .suggestedFix = "link to the installed file instead of copying it, or install rewarp again"});
}

using Found = std::optional<fs::path>;

Found namedBy(const char* variable) {
  const Found named = environmentVariable(variable);
  return !named || named->has_parent_path() ? named : findOnPath(*named).value_or(*named);
}

/// Every distribution of LLVM has its linker in the folder of Clang's real file.
Found linkerBeside(const fs::path& clang) {
  std::error_code error;
  const fs::path linker = fs::canonical(clang, error).replace_filename("ld.lld");
  return !error && canRun(linker) ? Found(linker) : std::nullopt;
}

}  // namespace

std::string_view version() { return REWARP_VERSION; }

const fs::path& prefix() {
  static const fs::path found = findPrefix();
  return found;
}

fs::path compiler() { return prefix() / "libexec/rewarp/rewarp-compile"; }

fs::path cudaHeaders() { return prefix() / "share/rewarp/cuda/include"; }

fs::path clang() {
  if (const Found named = namedBy("REWARP_CLANG")) return *named;
  const fs::path configured = REWARP_CLANG;
  return canRun(configured) ? configured : findOnPath("clang-22").value_or(configured);
}

fs::path linker() {
  if (const Found named = namedBy("REWARP_LLD")) return *named;
  fs::path configured = REWARP_LLD;
  if (canRun(configured)) return configured;
  return findOnPath("ld.lld-22").value_or(linkerBeside(clang()).value_or(configured));
}

}  // namespace rewarp::installation
