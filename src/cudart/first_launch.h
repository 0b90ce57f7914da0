#pragma once

#include <optional>

#include "port/capture/saved_launch.h"

namespace rewarp::cudart {

/// Saves a kernel's launch for `rewarp patch --verify`. None if another process has saved one of that kernel.
std::optional<port::SavedLaunch> saveFirstLaunch(const ir::Program& program, const runtime::Launch& launch);

}  // namespace rewarp::cudart
