// What a texture or surface object points to: one Image for each mipmap level. The runtime writes it and kernels read
// it, so it holds what makes a fetch short, and not what the program said.
#pragma once

#include <stddef.h>

namespace __rewarp {

struct Axis {
  size_t stride;
  int last;
  int before, after;  ///< The indices that stand in for those below 0 and above `last`.
  bool hasBorder;
  float scale;   ///< Texels to a unit of the coordinate.
  float period;  ///< Of the coordinate: 1 to wrap, 2 to mirror, or else 0.
};

struct Image {
  char* data;    ///< Aligned to a word, and padded to one.
  Axis axes[3];  ///< The last also counts layers and faces.

  int channels;
  int channelBytes;
  bool isSigned;
  bool isHalf;
  float greatest;  ///< The integer that reads as 1, or 0 if integers stay as they are.
  bool isFiltered;
  unsigned border[4];

  bool blendsLevels;
  float levelBias, firstLevel, lastLevel;
};

}  // namespace __rewarp
