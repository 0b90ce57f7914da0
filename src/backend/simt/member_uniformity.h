#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "analysis/ranges.h"
#include "analysis/uniformity.h"
#include "backend/simt/shapes.h"

namespace rewarp::simt {

/// The vote or `active_mask` whose result has every lane of `mask`, if the arithmetic shows one.
ir::OpId voteBehind(const ir::Kernel& kernel, ir::Value mask);

/// Uniformity among the lanes that a warp op's mask names, in a one-dimensional block.
class MemberUniformity {
 public:
  MemberUniformity(const ir::Kernel& kernel, uint32_t threads);

  const analysis::Uniformity& ofWarp() { return of({}); }
  const analysis::Uniformity& of(ir::Value mask);

 private:
  /// A value for each thread, or none.
  using Table = std::vector<uint64_t>;

  /// Empty unless the value is a function of the thread's index alone.
  const Table& tableOf(ir::Value value);
  bool agreesAmong(ir::Value value, const Table& masks);
  const Shapes& shapesAmong(const Table& masks);
  std::vector<ir::Value> sharedByMembers(ir::Value mask) const;
  std::vector<ir::Value> carriedAround(ir::Value mask) const;

  const ir::Kernel& kernel_;
  const uint32_t threads_;
  const analysis::Ranges ranges_;
  std::unordered_map<ir::Value, Table> tables_;
  std::map<uint32_t, Shapes> shapes_;  ///< By the size of the tile.
  std::unordered_map<ir::Value, analysis::Uniformity> byMask_;
};

}  // namespace rewarp::simt
