#pragma once

#include <map>
#include <optional>
#include <vector>

#include "intent/affine/thread.h"

namespace rewarp::intent::affine {

/// A piece's folds have the indices from this one on.
inline constexpr uint32_t kFirstFold = kFirstIndex * 4;

/// Stores of one expression, one for each point that is within the extents and meets the constraints.
struct Piece {
  /// An index that is a function of the others.
  struct Quotient {
    uint32_t index = 0;
    Size dividend;
    Size divisor;

    bool operator==(const Quotient&) const = default;
  };

  uint32_t tensor = 0;
  /// The value is the last. A load's immediate is its place in `elements`, and a fold's axis its place in `folds`.
  std::vector<TilePlan::Node> nodes;
  std::vector<Size> folds;     ///< Their extents.
  std::vector<Size> elements;  ///< The one that is stored, and then those that are loaded.
  Path constraints;
  std::vector<Quotient> quotients;
  std::map<uint32_t, std::optional<Size>> extents;  ///< None for a counter that only the constraints bound.
  uint32_t nextIndex = kFirstIndex * 2;
  ir::Location location;

  /// Every Size that has indices.
  std::vector<Size*> sizes();
  void replace(uint32_t index, const Size& replacement);
  uint32_t addIndex(Size extent);
};

/// The stores of a thread, with those that were unrolled from one loop, or are the fields of one vector, rolled up
/// along a new index.
std::vector<Piece> piecesOf(const Thread& thread, Context& context);

}  // namespace rewarp::intent::affine
