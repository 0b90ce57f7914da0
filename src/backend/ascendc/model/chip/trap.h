#pragma once

#include <cstdint>
#include <string>

#include "model/calls.h"

namespace ascend_model {

/// The call that is running, and the block that made it or -1, which every message of `fail` starts with.
struct Context {
  Site site;
  int64_t block = -1;
};

Context& context();

/// "Add at kernel.asc:12"
std::string describe(const Site& site);

[[noreturn]] void fail(const char* code, const char* format, ...) __attribute__((format(printf, 2, 3)));

void requireRange(const char* name, int64_t value, int64_t least, int64_t most);

}  // namespace ascend_model
