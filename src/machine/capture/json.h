#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "machine/capture/capture.h"

namespace rewarp::machine {

inline constexpr uint64_t kLargestQuantity = uint64_t{1} << 40;

/// Whether it could be an architecture: letters, digits and `_.-`, which mean nothing to a compiler's command line.
bool isPlainWord(std::string_view text);

/// Every field of its kind, null if absent, and their `origins`.
nlohmann::ordered_json toJson(const MachineShape& shape);

/// It holds the shape and the time, and nothing else of this machine or its user.
nlohmann::ordered_json contributionOf(const MachineShape& shape);

/// Reads a shape, or a document with a `shape` in it. Throws a BadInput Error that starts with `name`.
Capture parseShapeJson(std::string_view text, const std::string& name);

}  // namespace rewarp::machine
