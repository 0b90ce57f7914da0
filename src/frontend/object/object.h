#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "frontend/cuda/compile.h"

/// Object files for the host that carry their device code, as `rewarp cc` makes them.
namespace rewarp::frontend {

struct ObjectOptions {
  /// Leave the device code for linkDeviceCode, so that it can use that of other files.
  bool relocatable = false;
  /// A kernel with a rejection fails its launches, and not the build.
  bool deferRejections = false;
};

struct Object {
  std::string contents;
  std::string warnings;  ///< Ready to print.
  /// What either side read, starting with the source.
  std::vector<std::filesystem::path> files;
};

/// Compiles both sides of the one source.
Object compileObject(CudaOptions cuda, const ObjectOptions& options);

/// The same, but the contents are the device's side as the preprocessor leaves it.
Object preprocessObject(const CudaOptions& cuda);

/// Compiles the one source as C++, with the host's flags and the precompiled headers.
Object compileCxxObject(const CudaOptions& cuda);

/// Makes one Program of the relocatable device code in these objects and archives, and an object that registers it for
/// each of them. None if they have no such code. Files of other kinds are passed over.
std::optional<Object> linkDeviceCode(const std::vector<std::string>& inputs, const ObjectOptions& options);

}  // namespace rewarp::frontend
