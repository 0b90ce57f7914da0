#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

namespace rewarp::intent {

/// One number for each axis of the grid.
using Triple = std::array<int64_t, 3>;
__extension__ using Wide = __int128;

/// How much a value grows from one block to the next, along each axis. The first is no growth.
using SlopeId = uint16_t;

class Slopes {
 public:
  Slopes() { intern({}); }

  SlopeId intern(const Triple& slope);
  Triple operator[](SlopeId id) const { return slopes_[id]; }

 private:
  std::vector<Triple> slopes_;
  std::map<Triple, SlopeId> ids_;
  SlopeId latest_ = 0;
};

/// What a value gains over these many blocks along each axis.
inline int64_t gain(const Triple& slope, const Triple& steps) {
  return slope[0] * steps[0] + slope[1] * steps[1] + slope[2] * steps[2];
}

/// The least and the most that a value gains within a box.
struct Span {
  Wide low = 0;
  Wide high = 0;
};
Span spanOf(const Triple& slope, const Triple& extent);

/// The blocks that one run stands for. The run is that of the first block, and each of its integers is known to be its
/// value there plus a slope times the distance from there. Whatever would break that shrinks the box.
class Box {
 public:
  Box(Slopes& slopes, const Triple& extent) : slopes_(slopes), extent_(extent) {}

  const Triple& extent() const { return extent_; }
  /// The slope, with none along the axes on which the box is one block thick.
  Triple live(SlopeId id) const;
  SlopeId intern(const Triple& slope) { return slopes_.intern(slope); }

  /// Shrinks the box until `value`, which starts in [low, high], stays there.
  void confine(Wide value, const Triple& slope, Wide low, Wide high);
  void confine(Wide value, SlopeId slope, Wide low, Wide high) {
    if (slope != 0) confine(value, slopes_[slope], low, high);
  }
  /// Shrinks it until a value does not change at all, or only by multiples of `step`.
  void pin(SlopeId slope) { confine(0, slope, 0, 0); }
  void pinUnlessMultiple(SlopeId slope, int64_t step);
  void pinDifference(SlopeId a, SlopeId b);
  void pinAll() { extent_ = {1, 1, 1}; }

 private:
  Slopes& slopes_;
  Triple extent_;
};

}  // namespace rewarp::intent
