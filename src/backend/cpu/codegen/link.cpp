#include "backend/cpu/codegen/link.h"

#include <dlfcn.h>

#include <vector>

#include "support/diagnostic.h"
#include "support/files.h"
#include "support/installation.h"
#include "support/process.h"

extern "C" double Sleef_sin_u10(double);  // NOLINT(readability-identifier-naming)

namespace rewarp::cpu {
namespace {

/// The one that this process runs with, so that linking needs no development package.
std::string libraryAt(const void* function) {
  Dl_info info{};
  if (dladdr(function, &info) == 0) internalError("a library that kernels need is not loaded");
  return info.dli_fname;
}

std::string libraryOf(const char* function) { return libraryAt(dlsym(RTLD_DEFAULT, function)); }

std::string link(std::string_view object, const TemporaryDirectory& directory, const std::vector<std::string>& more) {
  const std::filesystem::path input = directory.path() / "kernel.o";
  const std::filesystem::path output = directory.path() / "kernel.so";
  // Taking the address is what makes this process load it.
  const std::filesystem::path sleef = libraryAt(reinterpret_cast<const void*>(&Sleef_sin_u10));
  writeFile(input, object);
  std::vector<std::string> command{installation::linker(),
                                   "-shared",
                                   "--threads=1",
                                   "-z",
                                   "now",
                                   "-o",
                                   output,
                                   input,
                                   "--as-needed",
                                   libraryOf("coshf"),
                                   sleef,
                                   "-rpath",
                                   sleef.parent_path()};
  command.insert(command.end(), more.begin(), more.end());
  const ProcessResult result = runProcess(command);
  if (!result.succeeded()) internalError("the linker " + result.ending() + ": " + result.errors);
  return readFile(output);
}

}  // namespace

std::string linkSharedObject(std::string_view object) { return link(object, TemporaryDirectory(), {}); }

std::string linkLibrary(std::string_view object, std::span<const std::filesystem::path> others,
                        std::span<const std::string> exported) {
  const TemporaryDirectory directory;
  const std::filesystem::path versions = directory.path() / "exports.map";
  std::string script = "{ global: ";
  for (const std::string& name : exported) script += '"' + name + "\"; ";
  writeFile(versions, script + "local: *; };");
  // The library's threads run its code until the process ends, so it is never unloaded.
  std::vector<std::string> more{"-znodelete",    "-zdefs",           "--eh-frame-hdr",
                                "--gc-sections", "--version-script", versions};
  more.insert(more.end(), others.begin(), others.end());
  for (const char* function : {"__cxa_throw", "_Unwind_Resume", "gnu_get_libc_version", "__tls_get_addr"}) {
    more.push_back(libraryOf(function));
  }
  return link(object, directory, more);
}

}  // namespace rewarp::cpu
