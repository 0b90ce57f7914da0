#pragma once

#include <optional>
#include <string>
#include <unordered_set>
#include <variant>
#include <vector>

#include "ir/kernel.h"
#include "support/dim3.h"

namespace rewarp::analysis {

/// What a parameter really gets.
struct Actual {
  uint64_t bits = 0;  ///< A scalar, or an array's address. Ignored for a struct.
  uint64_t size = 0;  ///< Of the array, in bytes.

  bool operator==(const Actual&) const = default;
};

struct Dispatch {
  Dim3 grid;
  Dim3 block;
  std::vector<Actual> arguments;
};

/// Indices stay below this, so that they are the same as `int`, `unsigned` and `size_t`.
inline constexpr uint64_t kMaxElements = uint64_t{1} << 31;

/// A dispatch that does the same as: for each index below `count`, run `ops`.
struct Elementwise {
  /// An access that stays within the `stride` bytes at the index times `stride`.
  struct Slot {
    uint64_t stride = 0;
    uint64_t offset = 0;
  };

  struct Access {
    ir::OpId op;
    uint32_t parameter = 0;
    bool isStore = false;
    std::optional<Slot> slot;  ///< None if it may be anywhere in its array.
  };

  uint64_t count = 0;
  std::vector<ir::OpId> ops;
  /// The guard or the loop that held `ops`, if any. A jump to it ends the element, as `exit` does.
  ir::OpId frame;
  std::unordered_set<ir::Value> indices;  ///< Values that equal the index.
  /// The others that depend on the launch's shape. Nothing that has an effect uses them.
  std::unordered_set<ir::Value> geometric;
  std::vector<Access> accesses;
};

/// Recognises a thread for each element, with or without `if (i < n)`, and a grid-stride loop, in an optimised kernel.
/// It under-approximates, and says why not, as the end of a sentence about the kernel. Whether the elements are
/// independent is left to the caller, who has their accesses.
std::variant<Elementwise, std::string> matchElementwise(const ir::Kernel& kernel, const Dispatch& dispatch);

}  // namespace rewarp::analysis
