#pragma once

#include <string_view>

namespace rewarp::catalog {

/// Whether the format is machine code, and not a form of Program. Throws for one that `emit` refuses.
bool isMachineCode(std::string_view format);

}  // namespace rewarp::catalog
