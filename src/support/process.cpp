#include "support/process.h"

#include <fmt/core.h>

#include <cstring>

#include "support/child.h"

namespace rewarp {

std::string ProcessResult::ending() const {
  if (signal != 0) return fmt::format("was ended by signal {} ({})", signal, strsignal(signal));
  return fmt::format("exited with status {}", exitCode);
}

ProcessResult runProcess(const std::vector<std::string>& arguments) { return Child(arguments).wait(); }

}  // namespace rewarp
