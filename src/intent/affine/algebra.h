#pragma once

#include <map>
#include <optional>
#include <string>

#include "intent/plan/size.h"

/// Here a Size may also have indices, such as a thread's or an iteration's. It is linear in those.
namespace rewarp::intent::affine {

/// Variables from this one on are indices, which are never negative. Those below are the same for a whole launch.
inline constexpr uint32_t kFirstIndex = 1 << 20;

/// Ends the proof. Throws an Unsupported Error.
[[noreturn]] void giveUp(std::string reason);

/// What each index in `size` is multiplied by.
std::map<uint32_t, Size> slopesOf(const Size& size);
Size slopeOf(const Size& size, uint32_t index);
/// The value where every index is 0.
Size interceptOf(const Size& size);
bool hasIndex(const Size& size);

Size substitute(const Size& size, uint32_t variable, const Size& replacement);

struct Division {
  Size quotient;
  Size remainder;
};

/// Long division: `dividend` is `quotient * divisor + remainder`, whatever the variables are.
Division divide(Size dividend, const Size& divisor);
std::optional<Size> divideExactly(const Size& dividend, const Size& divisor);

}  // namespace rewarp::intent::affine
