#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ir/kernel.h"
#include "port/spec/spec.h"

namespace rewarp::port {

/// The text of a spec that binds every parameter of `kernel`, with sizes for the user to correct.
/// `access` has an entry for each parameter, from analysis; without it, a pointer is `read` if it is const.
std::string starterSpec(const ir::Kernel& kernel, std::string_view sourceFile, std::span<const Access> access = {});

}  // namespace rewarp::port
