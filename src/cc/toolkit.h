#pragma once

#include <filesystem>
#include <string>

#include "cc/invocation.h"

/// rewarp's toolkit-shaped folder, and how NVIDIA's is kept out of a build.
namespace rewarp::cc {

/// share/rewarp/cuda
std::filesystem::path cudaHome();

/// Drops NVIDIA's folders from the search for headers, and puts rewarp's libraries in the place of NVIDIA's.
void avoidNvidiaToolkit(Invocation& invocation);

/// A compiler searches some folders unasked, and NVIDIA's headers may be there. Throws if `source` has read one.
void refuseNvidiaHeaders(const std::string& source, const Words& headers);

}  // namespace rewarp::cc
