#pragma once

#include <map>
#include <optional>
#include <span>

#include "rewarp/arguments.h"
#include "support/aligned_bytes.h"

namespace rewarp::api {

/// Null for a scalar.
const Array* arrayOf(const Argument& argument);

bool overlap(std::span<const std::byte> a, std::span<const std::byte> b);

/// Copies of some arguments' arrays, as they are now, which overlap and are aligned as the originals are.
class Snapshot {
 public:
  /// It downloads each Resident.
  explicit Snapshot(std::span<const Argument> arguments);

  /// The copy of one of those arrays, or of a part of one.
  Array operator[](const Array& array) const;
  /// With copies for the arrays. A Resident becomes a plain array.
  std::vector<Argument> operator[](std::span<const Argument> arguments) const;

 private:
  std::map<const std::byte*, AlignedBytes> copies_;  ///< By the start of a run of arrays that overlap or touch.
};

}  // namespace rewarp::api
