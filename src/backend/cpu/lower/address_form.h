#pragma once

#include <cstdint>
#include <map>

#include "ir/kernel.h"

namespace rewarp::cpu {

/// An address as a sum of multiples of values, one of them a pointer, plus a constant. The arithmetic wraps.
struct AddressForm {
  std::map<ir::Value, uint64_t> terms;
  uint64_t constant = 0;
};

/// With `throughExtensions`, it looks into 32-bit indices too, and the form then holds only modulo 2^32.
AddressForm decomposeAddress(const ir::Kernel& kernel, ir::Value address, bool throughExtensions);

}  // namespace rewarp::cpu
