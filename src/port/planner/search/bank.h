#pragma once

#include <map>
#include <span>
#include <unordered_set>

#include "port/planner/search/enumerate.h"
#include "port/planner/search/operations.h"

namespace rewarp::port::planner {

/// All compositions of a puzzle's leaves up to some cost, with their values. Of those that have the same values, only
/// the first is kept.
class Bank {
 public:
  using Id = uint32_t;

  explicit Bank(const Puzzle& puzzle) : puzzle_(puzzle) {}

  /// Adds those that cost one more, as far as there is room. False if there was none.
  bool grow();

  /// Those of this cost in which every axis is folded, so that each has one value for each sample.
  std::span<const Id> closed(size_t cost) const;
  size_t depth() const { return levels_.size() - 1; }
  bool mayUse(ir::Opcode opcode) const { return opcode == ir::Opcode::Exit || puzzle_.opcodes.contains(opcode); }

  const double* valuesOf(Id id) const { return &values_[entries_[id].offset]; }
  std::string textOf(Id id) const;

 private:
  enum class Kind : uint8_t { Leaf, Unary, Binary, Fold, Prefix, Mean, Variance };

  struct Entry {
    Kind kind = Kind::Leaf;
    size_t row = 0;  ///< In the table of its kind.
    AxisSet axes = 0;
    Id first = 0;
    Id second = 0;  ///< For a Prefix, the limit.
    size_t offset = 0;
  };

  struct Level {
    std::vector<Id> all;
    std::vector<Id> closed;
  };

  bool isFull() const;
  bool isScalar(Id id) const;
  /// Whether it is a sum or a difference with a side that has none of these axes.
  bool isShifted(Id id, AxisSet axes) const;
  size_t sizeOf(AxisSet axes) const;
  /// For each value over `axes`, the position of the value over `fewer` that it belongs to.
  const std::vector<uint32_t>& project(AxisSet axes, AxisSet fewer);
  std::string foldText(const Fold& fold, AxisSet axes, std::string text) const;
  std::string meanText(AxisSet axes, const std::string& text) const;

  /// Takes its values from `scratch_`.
  void add(Entry entry);
  void addMaps(Id operand);
  void addPairs(Id first, Id second);
  void addFolds(Id operand, AxisSet kept);
  void addPrefixes(Id operand, size_t limit);

  const Puzzle& puzzle_;
  std::vector<Entry> entries_;
  std::vector<double> values_;
  std::vector<double> scratch_;
  std::vector<Level> levels_{1};
  std::unordered_set<size_t> seen_;
  std::map<std::pair<AxisSet, AxisSet>, std::vector<uint32_t>> projections_;
  uint64_t work_ = 0;
};

}  // namespace rewarp::port::planner
