#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "backend/ascendc/vector/operations.h"
#include "backend/ascendc/vector/stages.h"
#include "backend/ascendc/vector/tiling.h"

namespace rewarp::ascendc::vector {

/// Writes the code for a plan's nodes inside the loops that are open. A node is computed outside every loop that it
/// does not depend on, and is a tile if one of its axes runs along the lanes.
class Values {
 public:
  struct Index {
    std::string variable;  ///< Of the first lane, if there are lanes.
    std::string end;
    std::string count;      ///< Of the lanes. Empty for an axis that takes one value at a time.
    bool isOutput = false;  ///< As against that of a fold.
  };

  /// The buffers that read one tensor.
  struct Readers {
    uint32_t tensor = 0;
    bool isStrided = false;
  };

  Values(const TilePlan& plan, const VectorStage& stage, Tiling& tiling, Listing& listing);

  void bind(AxisId axis, Index index) { scope_.indices[axis] = std::move(index); }
  const Index& indexAlong(AxisId axis) const { return scope_.indices.at(axis); }
  /// Opens a loop that takes a tile of the axis at a time, and binds it.
  void openTiles(AxisId axis, const std::string& begin, const std::string& end, bool isOutput = false);
  /// Computes all of `root` that needs neither `axis` nor an axis that is not bound.
  void hoist(NodeId root, AxisId axis);

  Value at(NodeId id);
  /// The share of a fold that the index `part`, of `parts`, takes.
  Value shareOf(NodeId fold, const std::string& part, const std::string& parts);
  std::string indexOf(const TilePlan::Access& access);

  Operations& operations() { return operations_; }
  /// By their pools in the listing.
  const std::map<std::string, Readers>& readers() const { return readers_; }
  /// The extents of the axes that tiles have run along.
  const std::set<AxisId>& laneAxes() const { return laneAxes_; }

 private:
  /// A node, and the variable of each of its axes.
  using Key = std::pair<NodeId, std::vector<std::string>>;

  struct Scope {
    std::map<AxisId, Index> indices;
    std::map<Key, Value> known;
  };

  Key keyOf(NodeId id) const;
  uint64_t boundAxes() const;
  std::optional<AxisId> laneOf(NodeId id) const;
  /// The outermost nodes under `root` whose axes are among `available`, and include all of `needed`.
  std::vector<NodeId> partsOf(NodeId root, uint64_t available, uint64_t needed) const;

  Value compute(NodeId id);
  Value load(NodeId id);
  void requireUnchanged(const TilePlan::Access& access) const;
  Value foldAlongLanes(NodeId id, const std::string& begin, const std::string& end);
  Value foldEachLane(NodeId id, AxisId lane, const std::string& end);

  const TilePlan& plan_;
  const VectorStage& stage_;
  const std::vector<uint64_t> free_;
  Tiling& tiling_;
  Listing& listing_;
  Operations operations_;
  Scope scope_;
  std::map<std::string, Readers> readers_;
  std::set<AxisId> laneAxes_;
};

/// A new variable for an index along the axis.
std::string newIndex(Listing& listing, const TilePlan::Axis& axis);

}  // namespace rewarp::ascendc::vector
