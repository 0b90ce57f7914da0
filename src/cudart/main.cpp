// The library's part in the end of the process.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "cudart/output.h"
#include "cudart/settings.h"
#include "cudart/status.h"
#include "cudart/stream.h"

namespace rewarp::cudart {
namespace {

/// A check fails the process even if the program never looks at an error code.
void finish(int status, void*) {
  if (isChecking()) guardQuery(drainDevice);
  flushOutput();
  if (!isChecking() || status != 0 || failureStatus() == 0) return;
  std::fflush(nullptr);
  _exit(failureStatus());
}

/// The library is loaded before its users, so this runs after their destructors.
[[maybe_unused]] const int kExitHandler = on_exit(finish, nullptr);

}  // namespace
}  // namespace rewarp::cudart

/// The linker sends the library's own calls of __cxa_atexit here, so none of its static objects is ever destroyed.
/// A program's static destructors and its other threads may call the runtime until the process is gone.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __wrap___cxa_atexit(void (*)(void*), void*, void*) { return 0; }
