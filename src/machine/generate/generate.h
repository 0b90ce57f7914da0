#pragma once

#include <string>

#include "machine/derive.h"

namespace rewarp::machine {

enum class Model : uint8_t { OpenAcc, OpenMp };

/// One file of C: the kernel, with what `derive` gave for this shape and problem, and a `main` that checks it.
std::string generateKernel(const MachineShape& shape, const Problem& problem, const Derivation& derivation,
                           Model model);

}  // namespace rewarp::machine
