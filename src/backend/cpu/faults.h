#pragma once

#include "backend/cpu/wild_access.h"
#include "runtime/launch.h"
#include "support/diagnostic.h"

/// The faults that stop a launch from outside its code. They have no location.
namespace rewarp::cpu {

Diagnostic describe(const WildAccess& access);
Diagnostic describeTimeout(const ir::Kernel& kernel, const runtime::Launch& launch);

}  // namespace rewarp::cpu
