#pragma once

#include <string>
#include <string_view>

namespace rewarp::cpu {

/// Links a kernel's object file into a shared object, with the maths libraries that it calls.
std::string linkSharedObject(std::string_view object);

}  // namespace rewarp::cpu
