#include "backend/ascendc/model/chip/trap.h"

#include <unistd.h>

#include <array>
#include <cstdarg>
#include <cstdio>

namespace ascend_model {
namespace {

constexpr int kTrapStatus = 86;
using Message = std::array<char, 1024>;

}  // namespace

Context& context() {
  static Context current;
  return current;
}

std::string describe(const Site& site) {
  std::string text = site.name;
  if (site.where.file != nullptr) text.append(" at ").append(site.where.file) += ":" + std::to_string(site.where.line);
  return text;
}

void trap(const char* code, const char* format, ...) {
  Message message;
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message.data(), message.size(), format, arguments);
  va_end(arguments);
  std::fflush(stdout);
  std::fprintf(stderr, "ascend model: %s: %s\n", code, message.data());
  _exit(kTrapStatus);
}

void fail(const char* code, const char* format, ...) {
  Message message;
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message.data(), message.size(), format, arguments);
  va_end(arguments);
  std::string place = describe(context().site);
  if (context().block >= 0) place += ", block " + std::to_string(context().block);
  trap(code, "%s: %s", place.c_str(), message.data());
}

void requireRange(const char* name, int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most) fail("bad_parameter", "%s is %ld, not from %ld to %ld", name, value, least, most);
}

}  // namespace ascend_model
