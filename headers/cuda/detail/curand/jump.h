// Advances a linear recurrence by many steps at once, with tables that the compiler computes where they are used.
#pragma once

#include "../../host_defines.h"

namespace __rewarp {

/// A Jump stands for a number of steps: Jump::step() is one, a product is the sum of two, and apply() takes them.
/// powers[place][digit - 1] is that digit's worth of units of 2^kLog2Unit steps, in base 2^kDigitBits.
template <class Jump, int kLog2Unit, int kDigitBits>
struct JumpTable {
  static constexpr int kPlaces = 64 / kDigitBits, kLastDigit = (1 << kDigitBits) - 1;
  Jump powers[kPlaces][kLastDigit];

  __host__ __device__ constexpr JumpTable() : powers() {
    Jump unit = Jump::step();
    for (int i = 0; i < kLog2Unit; ++i) unit = unit * unit;
    for (int place = 0; place < kPlaces; ++place) {
      Jump power = unit;
      for (int digit = 1; digit <= kLastDigit; ++digit, power = power * unit) powers[place][digit - 1] = power;
      unit = power;
    }
  }
};

template <class Jump, int kLog2Unit, int kDigitBits, class State>
__host__ __device__ void jump(unsigned long long units, State* state) {
  using Table = JumpTable<Jump, kLog2Unit, kDigitBits>;
  static constexpr Table kTable{};
  for (int place = 0; units != 0; ++place, units >>= kDigitBits) {
    if (int digit = units & Table::kLastDigit) kTable.powers[place][digit - 1].apply(state);
  }
}

}  // namespace __rewarp
