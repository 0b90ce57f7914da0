#pragma once

#include "ir/kernel.h"

namespace rewarp::frontend {

/// In LLVM a value is visible wherever its definition dominates, and in a Program only within its construct. For each
/// use further out, this makes the value a result of the construct, and an operand of every break from it.
void passValuesOutOfConstructs(ir::Kernel& kernel);

}  // namespace rewarp::frontend
