#pragma once

#include "port/verify/checker.h"

/// The launches besides the user's own, which costs `cost` operations. They run on generated data, and a fault in one
/// is a warning: the kernel may never have been meant for that size.
namespace rewarp::port {

/// One launch that is small enough to interpret whole.
void checkReducedSize(Checker& checker, double cost);

/// A small launch, and variations of it in one shape symbol at a time.
void checkEdgeCases(Checker& checker, double cost);

}  // namespace rewarp::port
