#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace rewarp::cpu {

/// Links a kernel's object file into a shared object, with the maths libraries that it calls.
std::string linkSharedObject(std::string_view object);

/// The same with other objects, which may use the C and C++ libraries. Only the `exported` symbols show.
std::string linkLibrary(std::string_view object, std::span<const std::filesystem::path> others,
                        std::span<const std::string> exported);

}  // namespace rewarp::cpu
