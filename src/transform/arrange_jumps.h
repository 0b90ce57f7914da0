#pragma once

#include "ir/kernel.h"

namespace rewarp::transform {

/// One round of simplifyControlFlow: joins jumps that go to one place, and makes guards of those that go further than
/// the end of their region. Returns whether anything changed.
bool arrangeJumps(ir::Kernel& kernel);

}  // namespace rewarp::transform
