#include "backend/cpu/module.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "backend/cpu/compilation.h"
#include "runtime/cache.h"

namespace rewarp::cpu {

Module::Module(const ir::Program& program, size_t kernel, const Variant& variant, bool optimize,
               const Settings& settings)
    : variant_(variant), settings_(settings) {
  const Compilation compilation(program, kernel, {.variant = variant, .optimize = optimize, .gang = settings.gang});
  const runtime::Cache cache;
  const std::string key = compilation.key();
  const std::string name = key + ".so";
  const std::optional<runtime::Cache::Entry> found = cache.find(name);
  // Once it is loaded, the file may go.
  const runtime::Cache::Entry entry = found ? *found : cache.storeOrThrow(name, compilation.run());
  artifact_ = {key, entry.path, found.has_value()};
  library_.reset(dlopen(entry.path.c_str(), RTLD_NOW | RTLD_LOCAL));
  if (!library_) {
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "cannot_load",
                           .message = fmt::format("cannot load the compiled kernel: {}", dlerror()),
                           .suggestedFix = "if the cache is mounted noexec, set REWARP_CACHE_DIR to another place"});
  }
  artifact_.isSpeculative = variant_.disjoint || !variant_.huge;
  artifact_.parameters = settings.given;
  code_ = {reinterpret_cast<abi::Entry*>(symbol(abi::kEntrySymbol)),
           *static_cast<const abi::KernelInfo*>(symbol(abi::kInfoSymbol)), variant.merged, settings.chunkDivisor};
}

void* Module::symbol(const char* name) const {
  void* address = dlsym(library_.get(), name);
  if (address == nullptr) internalError(fmt::format("{} does not define {}", artifact_.path, name));
  return address;
}

void Module::Unload::operator()(void* library) const { dlclose(library); }

}  // namespace rewarp::cpu
