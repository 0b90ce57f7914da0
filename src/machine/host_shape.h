#pragma once

#include <filesystem>

#include "machine/shape.h"

namespace rewarp::machine {

/// This machine's CPU, from the processor and a few small files. Every quantity is present: what the system does not
/// give is assumed. The architecture is the general one that it meets, such as x86-64-v3.
const MachineShape& hostShape();

/// The same with the caches and the name from `root`, which holds proc and sys.
MachineShape readHostShape(const std::filesystem::path& root);

}  // namespace rewarp::machine
