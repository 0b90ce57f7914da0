#pragma once

#include <string>
#include <string_view>

namespace rewarp::machine {

/// Those of LLVM's `features`, each between spaces, whose instructions this processor cannot run; empty if none.
std::string missingFeatures(std::string_view features);

}  // namespace rewarp::machine
