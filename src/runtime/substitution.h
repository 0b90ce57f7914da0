#pragma once

#include <string>

#include "runtime/backend.h"

namespace rewarp::runtime {

/// What $REWARP_SUBSTITUTE leaves of a tool's own way: `usual` for 1, and without the variable if `isDefault`. Throws a
/// BadInput Error for a value that means nothing.
Substitute substituteFromEnvironment(Substitute usual = Substitute::WhenItPays, bool isDefault = true);

/// One sentence, for a terminal.
std::string describe(const Substitution& substitution);

}  // namespace rewarp::runtime
