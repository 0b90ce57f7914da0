#pragma once

#include <cstdint>
#include <span>

#include "interpreter/run.h"

namespace rewarp::interpreter {

/// Checks memory accesses and keeps shadow memory. It sees addresses and shadows, and never the values that move.
class Checker {
 public:
  explicit Checker(Run& run) : run_(run) {}

  void requireDefined(const Step& step, const Shadow& shadow, Use use) {
    if (shadow.undefined != 0) reportUndefined(step, shadow, use);
  }

  /// Where an access goes; nowhere if it is out of bounds and that is allowed.
  Place locate(const Step& step, uint64_t address, const Shadow& pointer);

  /// These follow the access itself, and return the shadow of its result.
  Shadow load(const Step& step, const Place& place, const Shadow& pointer);
  void store(const Step& step, const Place& place, const Shadow& pointer, Shadow value, bool changed);
  Shadow update(const Step& step, const Place& place, const Shadow& pointer, Shadow operands, bool changed);

  void fence(const Step& step);

  void free(const Step& step, uint64_t address, const Shadow& pointer);

  /// Reads for printf or assert. False if the bytes are out of bounds and that is allowed.
  bool readBytes(const Step& step, uint64_t address, std::span<std::byte> bytes);

 private:
  void reportUndefined(const Step& step, const Shadow& shadow, Use use);
  Shadow contents(const Step& step, const Place& place);
  void write(const Step& step, const Place& place, const Shadow& pointer, Shadow value, bool changed);
  bool mayBePadding(const Step& step, const Place& place, const Shadow& value) const;
  Taint checkRaces(const Step& step, const Place& place, bool changed);
  Taint poll(const Step& step, const Place& place, bool changed);
  Flags* deviceFlags(const Step& step, const Place& place);

  Run& run_;
  Flags flags_;
};

}  // namespace rewarp::interpreter
