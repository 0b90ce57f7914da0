#pragma once

#include <span>

#include "ir/kernel.h"
#include "support/dim3.h"

namespace rewarp::portable {

/// Spells out the results that a Program defines and the shading languages do not: of long shifts, of division by zero,
/// of conversions out of range, and of minima of NaNs and zeros. Without a C library, `round` and `copysign` go too.
/// The ops in `exact` stay, as the target gives them a Program's results.
void guardEdgeCases(ir::Kernel& kernel, Dim3 block, bool hasCLibrary, std::span<const ir::Opcode> exact = {});

}  // namespace rewarp::portable
