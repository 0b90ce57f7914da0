#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/program.h"

namespace rewarp::runtime {

/// The indices of the kernels with that symbol, or else with that name, which overloads share.
std::vector<size_t> kernelsNamed(const ir::Program& program, std::string_view name);

/// For each kernel, what selects it alone: its name, or for an overload its symbol.
std::vector<std::string> kernelChoices(const ir::Program& program);

}  // namespace rewarp::runtime
