#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "frontend/cuda/compile.h"

/// The parts of Clang's command line.
namespace rewarp::frontend {

using Arguments = std::vector<std::string>;

/// Clang reads a CUDA file once for the device and once for the host. A C++ file is all the host's.
enum class Side : uint8_t { Device, Host, Cxx };

/// Throws an Unsupported Error if Clang is not there.
std::string clangProgram();

/// Clang, and the flags that make it read CUDA with rewarp's headers.
Arguments clangCommand(Side side);

/// What `options` add to those, a word for each flag.
Arguments userFlags(Side side, const CudaOptions& options);

/// Clang reads an argument that starts with - as an option, and one that starts with @ as a file of options.
std::string asArgument(const std::string& path);

/// Flags that make Clang write the headers that it reads to `list`, and what it wrote.
Arguments listingHeadersIn(const std::filesystem::path& list);
std::vector<std::filesystem::path> readHeaderList(const std::filesystem::path& list);

}  // namespace rewarp::frontend
