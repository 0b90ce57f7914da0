// OpenBLAS configures itself from the environment as it is loaded. A library of rewarp's holds a private copy, whose
// calls of getenv the linker sends here, so that neither the process's environment nor another OpenBLAS in it is
// affected.

#include <string_view>

namespace {

/// OpenBLAS looks a processor up by its model number, and gives one that is newer than itself the SSE kernels.
const char* kernelsForThisProcessor() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")) return "SkylakeX";
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return "Haswell";
#endif
  return nullptr;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names.
extern "C" const char* __real_getenv(const char* name);

extern "C" const char* __wrap_getenv(const char* name) {
  const std::string_view variable = name;
  // Its own threads would spin between calls, against the kernels' workers. Those share the work instead.
  if (variable == "OPENBLAS_NUM_THREADS") return "1";
  if (variable == "OPENBLAS_CORETYPE") return kernelsForThisProcessor();
  return __real_getenv(name);
}
// NOLINTEND(bugprone-reserved-identifier)
