#pragma once

#include <cstdint>
#include <optional>

#include "interpreter/block.h"

namespace rewarp::interpreter {

struct Race {
  Event earlier;
  uint64_t address = 0;  ///< Of the first byte that both touch.
  /// The accesses write the value that is there already, so their order does not matter on this input.
  bool isBenign = false;
};

/// How an access relates to the earlier ones to its bytes.
struct Encounter {
  std::optional<Race> race;
  bool followsFlag = false;  ///< Only a flag orders it after some write.
  bool isContested = false;  ///< It is an atomic write that does not commute with an unordered one.
};

/// Checks the access that `step` makes, and adds it to the history. Every race that it finds is real. Where only
/// barriers and whole warps synchronise it misses none; with flags it may, as a byte remembers few accesses.
Encounter recordAccess(const Code& code, const Step& step, const Place& place, bool changesMemory);

}  // namespace rewarp::interpreter
