#pragma once

#include "ir/kernel.h"
#include "support/dim3.h"

namespace rewarp::portable {

/// Spells out the results that a Program defines and the shading languages do not: of long shifts, of division by zero,
/// of conversions out of range, and of minima of NaNs and zeros. Without a C library, `round` and `copysign` go too.
void guardEdgeCases(ir::Kernel& kernel, Dim3 block, bool hasCLibrary);

}  // namespace rewarp::portable
