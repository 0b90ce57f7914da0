#include "blas/routines.h"

#include <dlfcn.h>

#include "support/diagnostic.h"
#include "support/installation.h"

namespace rewarp::blas {
namespace {

const Routines& load() {
  const std::filesystem::path path = installation::compiler().replace_filename("rewarp-blas.so");
  void* module = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  const void* table = module != nullptr ? dlsym(module, "rewarpBlasRoutines") : nullptr;
  if (table != nullptr) return *static_cast<const Routines*>(table);
  throw Error(Failure::Unsupported, Diagnostic{.code = "blas_unavailable",
                                               .message = std::string("OpenBLAS cannot be loaded: ") + dlerror(),
                                               .suggestedFix = "install rewarp again"});
}

}  // namespace

const Routines& routines() {
  static const Routines& kLoaded = load();
  return kLoaded;
}

}  // namespace rewarp::blas
