#include "backend/cpu/codegen/link.h"

#include <dlfcn.h>

#include <cmath>
#include <filesystem>

#include "support/diagnostic.h"
#include "support/files.h"
#include "support/installation.h"
#include "support/process.h"

namespace rewarp::cpu {
namespace {

/// The one that this process runs with, so that linking needs no development package.
std::string cMathsLibrary() {
  Dl_info info{};
  if (dladdr(reinterpret_cast<void*>(&coshf), &info) == 0) internalError("the C maths library is not loaded");
  return info.dli_fname;
}

}  // namespace

std::string linkSharedObject(std::string_view object) {
  const TemporaryDirectory directory;
  const std::filesystem::path input = directory.path() / "kernel.o";
  const std::filesystem::path output = directory.path() / "kernel.so";
  const std::filesystem::path sleef = REWARP_SLEEF;
  writeFile(input, object);
  const ProcessResult result =
      runProcess({installation::linker(), "-shared", "--threads=1", "-z", "now", "-o", output, input, "--as-needed",
                  cMathsLibrary(), sleef, "-rpath", sleef.parent_path()});
  if (!result.succeeded()) internalError("the linker " + result.ending() + ": " + result.errors);
  return readFile(output);
}

}  // namespace rewarp::cpu
