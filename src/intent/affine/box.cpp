#include "intent/affine/box.h"

#include <algorithm>

namespace rewarp::intent::affine {
namespace {

constexpr std::string_view kToCover = "to cover the elements";
constexpr std::string_view kToSplit = "to split an index";
constexpr std::string_view kOnce = "to store each element once";

/// Each rule keeps the set of stores, under what it requires, and returns whether it applied. An extent that is
/// negative leaves no points.
class Boxer {
 public:
  Boxer(Piece& piece, Premises& premises) : piece_(piece), premises_(premises) {}

  void run() {
    while (absorbConstraint() || merge(false) || merge(true) || resolveQuotient() || dropUnitIndex()) {
    }
    if (!piece_.constraints.empty() || !piece_.quotients.empty())
      giveUp("the elements that are stored do not form a box");
    for (auto [index, extent] : std::map(piece_.extents)) {
      if (!extent) giveUp("a loop has no bound");
      const Size slope = slopeOf(piece_.elements[0], index);
      if (slope == 0 || extent == 1) {
        fix(index, kOnce);
        continue;
      }
      premises_.require(*extent, "for an extent");
      if (premises_.valueOf(slope) < 0) reverse(index, *extent);
    }
    for (uint32_t i = 0; i < piece_.folds.size(); ++i) {
      premises_.require(piece_.folds[i], "for an extent");
      const auto rises = [&](const Size& element) { return premises_.valueOf(slopeOf(element, kFirstFold + i)) > 0; };
      if (std::ranges::none_of(piece_.elements, rises)) reverse(kFirstFold + i, piece_.folds[i]);
    }
  }

 private:
  void reverse(uint32_t index, const Size& extent) { piece_.replace(index, extent - 1 - Size::variable(index)); }

  void remove(uint32_t index) {
    piece_.replace(index, 0);
    piece_.extents.erase(index);
  }

  void fix(uint32_t index, std::string_view purpose) {
    premises_.requireZero(*piece_.extents[index] - 1, purpose);
    remove(index);
  }

  /// A constraint on one index becomes its start or its extent.
  bool absorbConstraint() {
    for (auto it = piece_.constraints.begin(); it != piece_.constraints.end(); ++it) {
      const std::map<uint32_t, Size> slopes = slopesOf(*it);
      const auto isPlain = [&](const auto& entry) {
        return piece_.extents.contains(entry.first) && entry.second.constant();
      };
      if (slopes.size() > 1 || !std::ranges::all_of(slopes, isPlain)) continue;
      const Size constraint = premises_.tighten(*it);
      piece_.constraints.erase(it);
      if (slopes.empty()) {
        premises_.require(constraint, kToCover);
      } else {
        limit(slopes.begin()->first, interceptOf(constraint), slopes.begin()->second.constant() < 0);
      }
      return true;
    }
    return false;
  }

  /// The index is at most `bound`, or else at least its negative.
  void limit(uint32_t index, const Size& bound, bool isUpper) {
    std::optional<Size>& extent = piece_.extents.at(index);
    if (isUpper) {
      if (!extent || premises_.choose(*extent - bound - 1)) extent = bound + 1;
    } else if (premises_.choose(bound * -1)) {
      piece_.replace(index, Size::variable(index) - bound);
      if (extent) extent = *extent + bound;
    }
  }

  /// `low + ratio * high` becomes one index, where `low` runs below `ratio` and nothing tells the two apart. Only a
  /// merge that a constraint or a quotient waits for may rest on the example.
  bool merge(bool byExample) {
    for (auto& [low, extent] : piece_.extents) {
      for (const auto& [high, count] : piece_.extents) {
        const std::optional<Size> ratio = low == high ? std::nullopt : ratioOf(low, high);
        if (!ratio || (extent != ratio && !(byExample && isAwaited(low) && stretch(low, *ratio)))) continue;
        premises_.require(*ratio - (count ? 0 : 1), kToCover);
        extent = count ? std::optional(*ratio * *count) : std::nullopt;
        remove(high);
        return true;
      }
    }
    return false;
  }

  std::optional<Size> ratioOf(uint32_t low, uint32_t high) {
    std::optional<Size> ratio;
    for (const Size* size : piece_.sizes()) {
      std::map<uint32_t, Size> slopes = slopesOf(*size);
      if (!ratio && slopes[low] != 0) ratio = divideExactly(slopes[high], slopes[low]).value_or(0);
      if (slopes[high] != slopes[low] * ratio.value_or(0)) return std::nullopt;
    }
    return ratio == 0 ? std::nullopt : ratio;
  }

  bool isAwaited(uint32_t index) {
    const std::vector<Size*> sizes = piece_.sizes();
    return std::any_of(sizes.begin() + std::ssize(piece_.elements), sizes.end(),
                       [&](const Size* size) { return slopeOf(*size, index) != 0; });
  }

  /// Whether an index may as well have the extent `wanted`: it has in the example, or a constraint keeps it below both.
  bool stretch(uint32_t index, const Size& wanted) {
    const std::optional<Size>& extent = piece_.extents[index];
    if (extent && premises_.valueOf(*extent - wanted) == 0) {
      premises_.requireZero(*extent - wanted, kToCover);
      return true;
    }
    return std::ranges::any_of(piece_.constraints, [&](const Size& constraint) {
      const Size count = interceptOf(constraint) + 1;
      const auto falls = [&](const auto& entry) {
        return piece_.extents.contains(entry.first) && premises_.isImplied(entry.second * -1);
      };
      return slopeOf(constraint, index) == -1 && std::ranges::all_of(slopesOf(constraint), falls) &&
             premises_.isImplied(wanted - count) && (!extent || premises_.isImplied(*extent - count));
    });
  }

  /// The most that `size` is, if each of its indices has an extent and raises it.
  std::optional<Size> highest(const Size& size) {
    Size bound = interceptOf(size);
    for (const auto& [index, slope] : slopesOf(size)) {
      const auto extent = piece_.extents.find(index);
      if (extent == piece_.extents.end() || !extent->second || premises_.valueOf(slope) < 0) return std::nullopt;
      bound = bound + slope * (*extent->second - 1);
    }
    return bound;
  }

  /// Splits the index that carries a remainder past the divisor, if there is one.
  void split(const Size& remainder, const Size& divisor) {
    for (const auto& [index, slope] : slopesOf(remainder)) {
      const Size extent = *piece_.extents[index];
      const std::optional<Size> low = divideExactly(divisor, slope);
      if (!low || premises_.valueOf(*low) <= 0 || premises_.isImplied(*low - extent)) continue;
      const int64_t count = premises_.valueOf(extent);
      if (count < premises_.valueOf(*low) && count != 0) continue;
      const uint32_t high = piece_.addIndex(premises_.exactQuotient(extent, *low, kToSplit));
      piece_.extents[index] = *low;
      piece_.replace(index, Size::variable(index) + Size::variable(high) * *low);
      return;
    }
  }

  /// A quotient is that of the polynomials, once their remainder is known to be below the divisor.
  bool resolveQuotient() {
    for (auto it = piece_.quotients.begin(); it != piece_.quotients.end(); ++it) {
      const auto [index, dividend, divisor] = *it;
      const Size rest = divide(dividend, divisor).remainder;
      const std::optional<Size> most = highest(rest);
      if (!most) continue;
      if (!premises_.isImplied(divisor - 1 - *most)) split(rest, divisor);
      const auto [quotient, remainder] = divide(it->dividend, divisor);
      const std::optional<Size> bound = highest(remainder);
      if (!bound) giveUp("an index is divided unevenly");
      for (const auto& [part, slope] : slopesOf(remainder)) premises_.require(slope, kToSplit);
      premises_.require(interceptOf(remainder), kToSplit);
      premises_.require(divisor - 1 - *bound, kToSplit);
      piece_.quotients.erase(it);
      piece_.replace(index, quotient);
      return true;
    }
    return false;
  }

  bool dropUnitIndex() {
    const auto unit = std::ranges::find_if(piece_.extents, [&](const auto& entry) {
      return entry.second && premises_.valueOf(*entry.second) == 1 && isAwaited(entry.first);
    });
    if (unit == piece_.extents.end()) return false;
    fix(unit->first, kToCover);
    return true;
  }

  Piece& piece_;
  Premises& premises_;
};

}  // namespace

void makeBox(Piece& piece, Premises& premises) {
  premises.location = piece.location;
  Boxer(piece, premises).run();
}

}  // namespace rewarp::intent::affine
