#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "frontend/object/object.h"

namespace llvm {
class Module;
}

/// What compiling an object and linking its device code have in common.
namespace rewarp::frontend {

/// A relocatable object has this section, which linkers leave out of programs. For each unit in the object it holds the
/// unit's name, the size of its device bitcode in 8 bytes, and the bitcode.
inline constexpr std::string_view kDeviceCodeSection = ".rewarp.device";

/// At start-up a unit calls the function of this name and its own, which the device link defines.
inline constexpr std::string_view kRegisterPrefix = "__rewarp_register_";

/// The binary form of all the module's kernels. Their rejections are thrown, or added to `warnings` if deferred.
std::string encodeKernels(llvm::Module& device, const std::vector<std::string>& sources, const ObjectOptions& options,
                          std::string& warnings);

/// Has Clang make an object file of `input`.
std::string assemble(const std::filesystem::path& input, const std::vector<std::string>& flags);

}  // namespace rewarp::frontend
