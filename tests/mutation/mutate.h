#pragma once

#include <random>
#include <string>

#include "ir/kernel.h"

namespace rewarp::testing {

/// Makes one small change, which usually changes the kernel's meaning, and says what it is.
std::string mutate(ir::Kernel& kernel, std::mt19937_64& random);

/// Makes many that keep it: other names, another order of operands and ops, and tiles dealt to other blocks.
void disguise(ir::Kernel& kernel, std::mt19937_64& random);

}  // namespace rewarp::testing
