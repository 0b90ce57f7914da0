#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace rewarp::installation {

/// The headers of CUB, Thrust and libcu++: share/rewarp/cccl, or else the package's, where the prefix is a Python
/// environment.
std::optional<std::filesystem::path> ccclHeaders();

/// What to do if there are none.
constexpr std::string_view kCcclRemedy =
    "pip install nvidia-cuda-cccl-cu12 beside rewarp, or configure rewarp with -DREWARP_CCCL=FOLDER";

}  // namespace rewarp::installation
