#include "port/planner/search/bank.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace rewarp::port::planner {
namespace {

constexpr size_t kMaxValues = 16'000'000;
constexpr uint64_t kMaxWork = 100'000'000;

bool holds(AxisSet axes, size_t axis) { return (axes >> axis & 1) != 0; }

}  // namespace

bool Bank::isFull() const { return values_.size() > kMaxValues || work_ > kMaxWork; }

bool Bank::isScalar(Id id) const {
  return entries_[id].kind == Kind::Leaf && puzzle_.leaves[entries_[id].row].isScalar;
}

bool Bank::isShifted(Id id, AxisSet axes) const {
  const Entry& entry = entries_[id];
  return entry.kind == Kind::Binary && kBinaries[entry.row].isAdditive &&
         ((entries_[entry.first].axes & axes) == 0 || (entries_[entry.second].axes & axes) == 0);
}

std::span<const Bank::Id> Bank::closed(size_t cost) const {
  return cost < levels_.size() ? std::span<const Id>(levels_[cost].closed) : std::span<const Id>();
}

size_t Bank::sizeOf(AxisSet axes) const {
  size_t size = puzzle_.samples.size();
  for (size_t axis = 0; axis < puzzle_.axes.size(); ++axis) size *= holds(axes, axis) ? puzzle_.axes[axis].extent : 1;
  return size;
}

const std::vector<uint32_t>& Bank::project(AxisSet axes, AxisSet fewer) {
  std::vector<uint32_t>& positions = projections_[{axes, fewer}];
  if (!positions.empty()) return positions;
  for (size_t i = 0; i < sizeOf(axes); ++i) {
    size_t rest = i;
    size_t position = 0;
    size_t stride = 1;
    for (size_t axis = puzzle_.axes.size(); axis-- > 0;) {
      const size_t extent = holds(axes, axis) ? puzzle_.axes[axis].extent : 1;
      if (holds(fewer, axis)) {
        position += rest % extent * stride;
        stride *= extent;
      }
      rest /= extent;
    }
    positions.push_back(position + rest * stride);
  }
  return positions;
}

void Bank::add(Entry entry) {
  work_ += scratch_.size();
  size_t hash = entry.axes;
  for (const double value : scratch_) {
    const auto rounded = static_cast<float>(value + 0.0);
    if (!std::isfinite(rounded)) return;
    hash = (std::rotl(hash, 23) ^ std::bit_cast<uint32_t>(rounded)) * 0x9e3779b97f4a7c15;
  }
  if (!seen_.insert(hash).second) return;
  entry.offset = values_.size();
  values_.insert(values_.end(), scratch_.begin(), scratch_.end());
  levels_.back().all.push_back(entries_.size());
  if (entry.axes == 0) levels_.back().closed.push_back(entries_.size());
  entries_.push_back(entry);
}

void Bank::addMaps(Id operand) {
  const AxisSet axes = entries_[operand].axes;
  for (size_t row = 0; row < std::size(kUnaries); ++row) {
    if (!mayUse(kUnaries[row].needs)) continue;
    scratch_.resize(sizeOf(axes));
    std::transform(valuesOf(operand), valuesOf(operand) + scratch_.size(), scratch_.begin(), kUnaries[row].apply);
    add({Kind::Unary, row, axes, operand});
  }
}

void Bank::addPairs(Id first, Id second) {
  const AxisSet axes = entries_[first].axes | entries_[second].axes;
  const std::vector<uint32_t>& left = project(axes, entries_[first].axes);
  const std::vector<uint32_t>& right = project(axes, entries_[second].axes);
  for (size_t row = 0; row < std::size(kBinaries); ++row) {
    const Binary& op = kBinaries[row];
    if (!mayUse(op.needs) || (op.commutes && first > second)) continue;
    const double* a = valuesOf(first);
    const double* b = valuesOf(second);
    scratch_.resize(left.size());
    for (size_t i = 0; i < left.size(); ++i) scratch_[i] = op.apply(a[left[i]], b[right[i]]);
    add({Kind::Binary, row, axes, first, second});
  }
}

void Bank::addFolds(Id operand, AxisSet kept) {
  const std::vector<uint32_t>& to = project(entries_[operand].axes, kept);
  const auto fold = [&](const Fold& op, const auto& term) {
    work_ += to.size();
    scratch_.assign(sizeOf(kept), op.start);
    for (size_t i = 0; i < to.size(); ++i)
      scratch_[to[i]] = op.apply(scratch_[to[i]], term(valuesOf(operand)[i], to[i]));
  };
  for (size_t row = 0; row < std::size(kFolds); ++row) {
    if (!mayUse(kFolds[row].needs)) continue;
    fold(kFolds[row], [](double value, size_t) { return value; });
    add({Kind::Fold, row, kept, operand});
  }
  // `x - mean(row)` costs the search as much as `mean(x - row)`, and a chip one fold for the row, not one for each x.
  if (isShifted(operand, entries_[operand].axes & ~kept)) return;
  const double count = static_cast<double>(to.size()) / static_cast<double>(sizeOf(kept));
  fold(kFolds[0], [&](double value, size_t) { return value / count; });
  add({Kind::Mean, 0, kept, operand});
  const std::vector<double> means = scratch_;
  fold(kFolds[0], [&](double value, size_t at) { return (value - means[at]) * (value - means[at]) / count; });
  add({Kind::Variance, 0, kept, operand});
}

void Bank::addPrefixes(Id operand, size_t limit) {
  const Puzzle::Limit& end = puzzle_.limits[limit];
  const AxisSet axes = entries_[operand].axes;
  if (!holds(axes, end.axis)) return;
  const AxisSet along = 1U << end.axis;
  const size_t extent = puzzle_.axes[end.axis].extent;
  const std::vector<uint32_t>& to = project(axes, axes & ~along);
  const std::vector<uint32_t>& places = project(axes, along);
  for (size_t row = 0; row < std::size(kFolds); ++row) {
    if (!mayUse(kFolds[row].needs)) continue;
    work_ += to.size();
    scratch_.assign(sizeOf(axes & ~along), kFolds[row].start);
    for (size_t i = 0; i < to.size(); ++i) {
      if (places[i] % extent <= end.indices[places[i] / extent])
        scratch_[to[i]] = kFolds[row].apply(scratch_[to[i]], valuesOf(operand)[i]);
    }
    add({Kind::Prefix, row, axes & ~along, operand, static_cast<Id>(limit)});
  }
}

bool Bank::grow() {
  if (isFull()) return false;
  const size_t cost = levels_.size();
  levels_.emplace_back();
  for (size_t row = 0; row < puzzle_.leaves.size(); ++row) {
    if (puzzle_.leaves[row].cost != cost) continue;
    scratch_ = puzzle_.leaves[row].values;
    add({Kind::Leaf, row, puzzle_.leaves[row].axes});
  }
  // Folds come first, since they are what the last level is for if it does not fit.
  for (const Id operand : levels_[cost - 1].all) {
    const AxisSet axes = entries_[operand].axes;
    for (AxisSet kept = 0; kept < axes && !isFull(); ++kept) {
      if ((kept & ~axes) == 0) addFolds(operand, kept);
    }
    for (size_t limit = 0; limit < puzzle_.limits.size() && !isFull(); ++limit) addPrefixes(operand, limit);
  }
  for (const Id operand : levels_[cost - 1].all) {
    if (!isScalar(operand) && !isFull()) addMaps(operand);
  }
  for (size_t part = 1; part + 1 < cost; ++part) {
    for (const Id first : levels_[part].all) {
      for (const Id second : levels_[cost - 1 - part].all) {
        if (isFull()) return true;
        if (!isScalar(first) || !isScalar(second)) addPairs(first, second);
      }
    }
  }
  return true;
}

std::string Bank::foldText(const Fold& fold, AxisSet axes, std::string text) const {
  for (size_t axis = puzzle_.axes.size(); axis-- > 0;) {
    if (holds(axes, axis)) text = fmt::format("reduce({}, {}, {})", fold.name, puzzle_.axes[axis].name, text);
  }
  return text;
}

std::string Bank::meanText(AxisSet axes, const std::string& text) const {
  std::string count;
  for (size_t axis = 0; axis < puzzle_.axes.size(); ++axis) {
    if (holds(axes, axis)) count += (count.empty() ? "" : " * ") + puzzle_.axes[axis].count;
  }
  return fmt::format("({} / ({}))", foldText(kFolds[0], axes, text), count);
}

std::string Bank::textOf(Id id) const {
  const Entry& entry = entries_[id];
  if (entry.kind == Kind::Leaf) return puzzle_.leaves[entry.row].text;
  const std::string operand = textOf(entry.first);
  const AxisSet folded = entries_[entry.first].axes & ~entry.axes;
  const auto floored = [&](const std::string& fold) {
    const double* terms = valuesOf(entry.first);
    const bool isHidden = !puzzle_.floor.empty() && kFolds[entry.row].needs == ir::Opcode::FMax &&
                          *std::min_element(terms, terms + sizeOf(entries_[entry.first].axes)) >= 0;
    return isHidden ? fmt::format("fmax({}, {})", fold, puzzle_.floor) : fold;
  };
  switch (entry.kind) {
    case Kind::Unary: return fmt::format(fmt::runtime(kUnaries[entry.row].form), operand);
    case Kind::Binary: return fmt::format(fmt::runtime(kBinaries[entry.row].form), operand, textOf(entry.second));
    case Kind::Fold: return floored(foldText(kFolds[entry.row], folded, operand));
    case Kind::Mean: return meanText(folded, operand);
    case Kind::Variance:
      return meanText(folded, fmt::format("({0} - {1}) * ({0} - {1})", operand, meanText(folded, operand)));
    default: {
      const Puzzle::Limit& end = puzzle_.limits[entry.second];
      return floored(fmt::format("reduce({}, {} <= {}, {})", kFolds[entry.row].name, puzzle_.axes[end.axis].name,
                                 end.name, operand));
    }
  }
}

}  // namespace rewarp::port::planner
