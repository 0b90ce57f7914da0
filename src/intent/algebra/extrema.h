#pragma once

#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "intent/trace/effort.h"

namespace rewarp::intent {

/// Gives a maximum, or a minimum, a value that depends only on the set of values that it is taken of.
class Extrema {
 public:
  Extrema(uint64_t seed, Effort& effort) : seed_(seed), effort_(effort) {}

  uint64_t join(uint64_t a, uint64_t b);

 private:
  struct Members {
    std::unordered_set<uint64_t> all;
    uint64_t sum = 0;  ///< Of their hashes.
  };

  void addMembers(uint64_t value, Members& members);

  uint64_t seed_;
  Effort& effort_;
  std::unordered_map<uint64_t, std::pair<uint64_t, uint64_t>> parts_;  ///< Of each extremum.
  std::unordered_map<uint64_t, uint64_t> joins_;                       ///< By a hash of the operands.
  /// An extremum hands its members on to the next that is made of it, so that a running maximum takes linear time.
  std::unordered_map<uint64_t, Members> members_;
};

}  // namespace rewarp::intent
