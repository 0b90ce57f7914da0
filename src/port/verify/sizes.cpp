#include "port/verify/sizes.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace rewarp::port {
namespace {

/// Keeps an odd number odd, and an even one as divisible as its half can be.
int64_t halve(int64_t value) {
  const auto unit = std::min<int64_t>(value & -value, std::bit_floor<uint64_t>(value / 2));
  return value % 2 != 0 ? (value / 2) | 1 : value / 2 / unit * unit;
}

}  // namespace

Sizes::Sizes(const Spec& spec) : spec_(spec) {
  const SymbolValues values = spec.values();
  for (const size_t symbol : spec.shapeSymbols()) {
    const std::optional<int64_t> value = values[symbol] ? toInteger(*values[symbol]) : std::nullopt;
    if (!value) continue;
    symbols_.push_back(symbol);
    user_.push_back(*value);
  }
}

SymbolValues Sizes::valuesAt(const Size& size) const {
  SymbolValues given(spec_.symbols.size());
  for (size_t axis = 0; axis < size.size(); ++axis) given[symbols_[axis]] = size[axis];
  return spec_.values(std::move(given));
}

std::optional<uint64_t> Sizes::blocksAt(const Size& size) const {
  try {
    const uint64_t blocks = spec_.launch.evaluate(valuesAt(size)).grid.count();
    return blocks != 0 ? std::optional(blocks) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

Size Sizes::shrink(Size size, double factor) const {
  while (factor > 1) {
    const uint64_t blocks = blocksAt(size).value_or(0);
    std::optional<Size> best;
    std::pair<bool, int64_t> bestRank;
    for (size_t axis = 0; axis < size.size(); ++axis) {
      if (size[axis] < 2) continue;
      Size smaller = size;
      smaller[axis] = halve(size[axis]);
      const std::optional<uint64_t> left = blocksAt(smaller);
      const std::pair rank{left && *left < blocks && *left > 1, size[axis]};
      if (!left || (best && rank <= bestRank)) continue;
      best = std::move(smaller);
      bestRank = rank;
    }
    if (!best) break;
    size = std::move(*best);
    factor /= 2;
  }
  return size;
}

std::vector<int64_t> Sizes::edgeValues(size_t axis, int64_t base) const {
  const auto threads = static_cast<int64_t>(spec_.launch.evaluate(spec_.values()).block.count());
  std::vector<int64_t> values{1, 7, 33, std::min(threads + 1, base), base - 1};
  std::erase_if(values, [&](int64_t value) { return value < 1 || value >= user_[axis] || value == base; });
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

std::string inferPrecondition(int64_t good, const std::vector<int64_t>& bad,
                              const std::function<bool(int64_t)>& works) {
  const auto noneBad = [&](auto test) { return std::ranges::none_of(bad, test); };

  for (int64_t unit = 2; unit <= good; ++unit) {
    if (good % unit != 0 || !noneBad([&](int64_t value) { return value % unit == 0; })) continue;
    if (!works(unit) || !works(3 * unit)) continue;
    if (!works(unit + 1)) return fmt::format("a multiple of {}", unit);
    break;
  }

  const auto isPowerOfTwo = [](int64_t value) { return std::has_single_bit<uint64_t>(value); };
  if (isPowerOfTwo(good) && good >= 8 && works(good / 2) && !works(good / 4 * 3) && !works(good - 1)) {
    return "a power of two";
  }

  int64_t low = std::ranges::max(bad);
  if (low < good && (works(good + 1) || works(good - 1))) {
    int64_t high = good;
    while (high - low > 1) {
      const int64_t middle = low + (high - low) / 2;
      (works(middle) ? high : low) = middle;
    }
    if (!works(1) && !works(high / 2)) return fmt::format("at least {}", high);
  }

  if (!works(1) && !works(good - 1) && !works(good + 1) && !works(2 * good)) return fmt::format("{}", good);
  return fmt::format("other than {}", fmt::join(bad, ", "));
}

}  // namespace rewarp::port
