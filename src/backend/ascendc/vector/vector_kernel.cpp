#include <fmt/format.h>

#include <algorithm>

#include "backend/ascendc/project/templates.h"
#include "backend/ascendc/vector/kernel.h"
#include "backend/ascendc/vector/refusal.h"
#include "backend/ascendc/vector/values.h"

namespace rewarp::ascendc::vector {
namespace {

using Kind = TilePlan::Node::Kind;

/// The Unified Buffer's usable bytes, over those of the smallest tile.
constexpr uint32_t kMostTiles = machine::kAscendA2.unifiedBufferBytes / machine::AscendChip::kVectorBytes;
/// Core's work tiles, and its two output buffers.
constexpr uint32_t kFixedTiles = 5 + 2;

template <typename Range>
std::string joined(const Range& items) {
  return fmt::format("{}", fmt::join(items, ", "));
}

/// A core takes consecutive items. An item is a piece of a row of the outputs, or a whole row where that has a fold.
class KernelWriter {
 public:
  KernelWriter(const VectorStage& stage, const KernelContext& context)
      : stage_(stage), context_(context), plan_(context.plan), values_(plan_, stage, context.tiling, listing_) {
    for (const auto& [axis, stride] : stage.outputs[0].access.strides) {
      if (axis != stage.lane) rows_.push_back(axis);
    }
    std::ranges::reverse(rows_);
    if (stage.lane) study(*stage.lane);
  }

  Kernel write() {
    listing_.openLoop("int64_t item = Share(split.items, AscendC::GetBlockIdx(), split.blocks); item < last; ++item");
    bindItem();
    const std::optional<AxisId> wholeRow = takesWholeRows_ ? stage_.lane : std::nullopt;
    if (wholeRow) {
      for (const TilePlan::Output& output : stage_.outputs) values_.hoist(output.value, *wholeRow);
      values_.openTiles(*wholeRow, "0", context_.tiling.extent(*wholeRow), true);
    }
    store();
    if (wholeRow) listing_.closeLoop();
    listing_.closeLoop();
    return assemble(listing_.finish());
  }

 private:
  void study(AxisId lane) {
    const std::vector<uint64_t> free = freeAxes(plan_);
    for (const TilePlan::Output& output : stage_.outputs) {
      for (const NodeId id : nodesUnder(plan_, output.value)) {
        const TilePlan::Access& load = plan_[id].access;
        takesWholeRows_ |= plan_[id].kind == Kind::Reduce && (free[id] & bitOf(lane)) == 0 && free[id] != 0;
        if (!load.strides.contains(lane) || strideOf(load, lane) == 1) continue;
        // A strided read also fetches the next columns, so the items that use them come next.
        const auto column = std::ranges::find_if(rows_, [&](AxisId axis) { return strideOf(load, axis) == 1; });
        if (column == rows_.end()) continue;
        std::rotate(rows_.begin(), column, column + 1);
        transposes_ = true;
      }
      // A fold of the one row that there is may read what is stored over it.
      for (const NodeId id : nodesUnder(plan_, output.value)) {
        takesWholeRows_ |= plan_[id].kind == Kind::Load && plan_[id].access.tensor == output.access.tensor &&
                           plan_[id].access != output.access && rows_.empty();
      }
    }
  }

  void bindItem() {
    std::string rest = "item";
    const auto take = [&](const std::string& extent, bool isLast) {
      const std::string index = isLast ? rest : rest + " % " + extent;
      rest += " / " + extent;
      return index;
    };
    const std::optional<AxisId> pieces = takesWholeRows_ ? std::nullopt : stage_.lane;
    std::vector<AxisId> order = rows_;
    if (pieces) order.insert(order.begin() + (transposes_ ? 1 : 0), *pieces);
    for (const AxisId axis : order) {
      const std::string variable = newIndex(listing_, plan_.axes[axis]);
      const std::string extent = context_.tiling.extent(axis);
      const bool isLane = axis == pieces;
      listing_.add(fmt::format("const int64_t {} = {}{};", variable,
                               take(isLane ? "split.pieces" : extent, axis == order.back()),
                               isLane ? " * split.step" : ""));
      if (isLane)
        listing_.add(fmt::format("const int32_t {0}_count = Count({1} - {0}, split.step);", variable, extent));
      values_.bind(axis, {variable, extent, isLane ? variable + "_count" : "", true});
    }
  }

  /// Every value is computed before any is stored, as one output may be another's input.
  void store() {
    const std::string count = stage_.lane ? values_.indexAlong(*stage_.lane).count : "1";
    std::vector<Value> tiles;
    for (const auto& [access, value] : stage_.outputs) {
      const TilePlan::Node& node = plan_[value];
      // The store rounds.
      const bool narrows = node.kind == Kind::Map && node.opcode == ir::Opcode::FConvert;
      const Values::Index* part = stage_.isPartial ? &values_.indexAlong(rows_[0]) : nullptr;
      const Value result = part != nullptr ? values_.shareOf(value, part->variable, part->end)
                                           : values_.at(narrows ? node.operands[0] : value);
      tiles.push_back(values_.operations().spread(result, count));
    }
    for (size_t i = 0; i < tiles.size(); ++i) {
      const TilePlan::Access& access = stage_.outputs[i].access;
      listing_.add(fmt::format("core.Store({}_gm, {}, {}, {});", plan_.parameters[access.tensor].name,
                               values_.indexOf(access), tiles[i].text, count));
    }
  }

  /// Counts `tiles` and `staging` as Core takes them.
  std::string declareBuffers(const Listing::Finished& body, uint32_t& tiles, uint32_t& staging) const {
    std::string text;
    for (const auto& [pool, count] : body.pools) {
      const auto readers = values_.readers().find(pool);
      for (uint32_t i = 0; i < count; ++i) {
        if (readers == values_.readers().end()) {
          text += fmt::format("  Tile {}{} = core.Take();\n", pool, i);
          ++tiles;
          continue;
        }
        const auto [tensor, isStrided] = readers->second;
        const TilePlan::Parameter& parameter = plan_.parameters[tensor];
        text += fmt::format("  {}<{}> {}{}(core, {}_gm);\n", isStrided ? "ColumnReader" : "Reader",
                            elementTypeOf(parameter.type), pool, i, parameter.name);
        tiles += isStrided ? 2 + 32 / sizeOf(parameter.type) : 1;
        if (isStrided) staging = 8;
      }
    }
    return text;
  }

  Kernel assemble(const Listing::Finished& body) const {
    std::set<uint32_t> tensors;
    std::set<std::string> written;
    for (const auto& [pool, readers] : values_.readers()) tensors.insert(readers.tensor);
    for (const TilePlan::Output& output : stage_.outputs) {
      tensors.insert(output.access.tensor);
      written.insert(plan_.parameters[output.access.tensor].name);
    }
    std::vector<std::string> parameters;
    std::string arguments;
    std::string declarations;
    for (const uint32_t tensor : tensors) {
      const TilePlan::Parameter& parameter = plan_.parameters[tensor];
      parameters.push_back(fmt::format("__gm__ uint8_t* {}_address", parameter.name));
      arguments += parameter.name + "_address, ";
      declarations +=
          fmt::format("  const Tensor<{0}> {1}_gm({1}_address);\n", elementTypeOf(parameter.type), parameter.name);
    }

    uint32_t tiles = 0;
    uint32_t staging = 1;
    declarations += declareBuffers(body, tiles, staging);
    if (tiles + 2 * staging + kFixedTiles > kMostTiles)
      throw Refusal("keeps more values at once than the Unified Buffer holds");

    Operator::Kernel facts{.name = context_.kernelName,
                           .tiles = tiles,
                           .staging = staging,
                           .takesWholeRows = takesWholeRows_,
                           .elementBytes = sizeOf(plan_.parameters[stage_.outputs[0].access.tensor].type)};
    std::set<AxisId> laneAxes = values_.laneAxes();
    if (stage_.lane) laneAxes.insert(*stage_.lane);
    std::set<std::string> lanes;
    for (const AxisId axis : laneAxes) {
      lanes.insert(context_.tiling.extent(axis));
      facts.lanes.push_back(plan_.axes[axis].extent);
    }
    for (const AxisId axis : rows_) facts.rows = facts.rows * plan_.axes[axis].extent;
    std::vector<std::string> rows(rows_.size());
    std::ranges::transform(rows_, rows.begin(), [&](AxisId axis) { return context_.tiling.extent(axis); });
    const std::optional<AxisId> pieces = takesWholeRows_ ? std::nullopt : stage_.lane;
    if (pieces) facts.length = plan_.axes[*pieces].extent;
    const char* item = pieces             ? "a piece of a row"
                       : stage_.lane      ? "a row"
                       : stage_.isPartial ? "a share of a fold"
                                          : "an element";
    return {fillTemplate("vector-kernel", {{"WHAT", fmt::format("Computes {}. An item is {}.", joined(written), item)},
                                           {"NAME", context_.operatorName},
                                           {"KERNEL", context_.kernelName},
                                           {"PARAMETERS", joined(parameters) + ","},
                                           {"TILES", std::to_string(tiles)},
                                           {"STAGING", std::to_string(staging)},
                                           {"DECLARATIONS", declarations},
                                           {"BODY", body.text}}),
            fillTemplate("vector-launch", {{"KERNEL", context_.kernelName},
                                           {"TILES", std::to_string(tiles)},
                                           {"STAGING", std::to_string(staging)},
                                           {"LANES", joined(lanes)},
                                           {"ROWS", joined(rows)},
                                           {"LENGTH", pieces ? context_.tiling.extent(*pieces) : "1"},
                                           {"ARGUMENTS", arguments}}),
            std::move(facts)};
  }

  const VectorStage& stage_;
  const KernelContext& context_;
  const TilePlan& plan_;
  Listing listing_;
  Values values_;
  std::vector<AxisId> rows_;  ///< The outputs' axes but for the lanes', fastest first.
  bool takesWholeRows_ = false;
  bool transposes_ = false;
};

}  // namespace

Kernel vectorKernel(const VectorStage& stage, const KernelContext& context) {
  return KernelWriter(stage, context).write();
}

}  // namespace rewarp::ascendc::vector
