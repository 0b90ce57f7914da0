#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "api/problems.h"
#include "operations/state.h"

namespace rewarp {
namespace {

using namespace operations;
using Algorithm = SortChoice::Algorithm;

constexpr uint32_t kSampleSize = 256;
/// Up to here, merging takes fewer launches than a radix sort's passes do.
constexpr uint32_t kFewKeys = 2048;

/// Sorts ranks; see kernels/sort.cuh. The sample only suggests an algorithm: what that relies on is then checked.
class Sorter {
 public:
  Sorter(Operations::State& state, const Operand& keys)
      : state_(state), keys_(keys), count_(keys.count), storage_(count_), ranks_(storage_.resident) {}

  SortChoice run() {
    const uint32_t type = keys_.type == Type::F32   ? kernels::kFloat
                          : keys_.type == Type::I32 ? kernels::kSigned
                                                    : kernels::kUnsigned;
    state_.forEach("keysToRanks", count_, {type, keys_.argument, ranks_, count_});
    SortChoice choice = choose();
    if (choice.algorithm == Algorithm::AlreadySorted) return choice;

    const Scratch spare(choice.algorithm == Algorithm::Counting ? 0 : count_);
    if (choice.algorithm == Algorithm::Counting) count();
    if (choice.algorithm == Algorithm::Merge) merge(spare.resident);
    if (choice.algorithm == Algorithm::Radix) radix(spare.resident);
    state_.forEach("ranksToKeys", count_, {type, ranks_, keys_.argument, count_});
    return choice;
  }

 private:
  static std::vector<uint32_t> read(Scratch& scratch) {
    api::take(scratch.resident.download());
    return scratch.words;
  }

  std::vector<uint32_t> sample() {
    const uint32_t size = std::min(count_, kSampleSize);
    Scratch sample(size);
    state_.forEach("sampleRanks", size, {ranks_, count_, sample.resident, size});
    return read(sample);
  }

  bool isSorted() {
    std::vector<uint32_t> descents(1);
    state_.forEach("countDescents", count_, {ranks_, count_, descents});
    return descents[0] == 0;
  }

  uint32_t extreme(kernels::Binary op) {
    Scratch rank(1);
    state_.reduce(Type::U32, op, ranks_, rank.resident, 1, count_);
    return read(rank)[0];
  }

  SortChoice choose() {
    const std::vector<uint32_t> ranks = sample();
    if (std::ranges::is_sorted(ranks) && isSorted()) {
      return {Algorithm::AlreadySorted, "the sample is in order, and so are all the keys"};
    }
    if (count_ <= kFewKeys) return {Algorithm::Merge, fmt::format("there are only {} keys", count_)};

    lowest_ = extreme(kernels::kMin);
    span_ = extreme(kernels::kMax) - lowest_;
    const auto [low, high] = std::ranges::minmax(ranks);
    const std::string seen = fmt::format("the sample spans {} values", uint64_t{high} - low + 1);
    if (high - low >= count_) return {Algorithm::Radix, fmt::format("{}, more than there are keys", seen)};
    if (span_ >= count_) return {Algorithm::Radix, fmt::format("{}, but some keys lie far outside it", seen)};
    return {Algorithm::Counting, fmt::format("{}, and there are {} keys", seen, count_)};
  }

  void merge(Resident spare) {
    for (uint32_t width = 1; width < count_; width *= 2) {
      state_.forEach("mergeRuns", count_, {ranks_, spare, count_, width});
      std::swap(ranks_, spare);
    }
  }

  void count() {
    const uint32_t range = span_ + 1;
    const Scratch counts(range);
    state_.forEach("fillZeros", range, {counts.resident, range});
    state_.forEach("countRanks", count_, {ranks_, count_, lowest_, counts.resident});
    state_.scan(Type::U32, Scan::Inclusive, counts.resident, counts.resident, range);
    state_.forEach("expandCounts", count_, {counts.resident, range, lowest_, ranks_, count_});
  }

  void radix(Resident spare) {
    const uint32_t runs = ceilDiv(count_, kernels::kRun);
    const uint32_t size = runs * kernels::kDigits;
    const Scratch counters(size);
    for (uint32_t shift = 0; std::cmp_less(shift, std::bit_width(span_)); shift += kernels::kDigitBits) {
      state_.forEach("fillZeros", size, {counters.resident, size});
      state_.forEach("radixPass", runs, {ranks_, spare, count_, lowest_, shift, counters.resident, runs, 0});
      state_.scan(Type::U32, Scan::Exclusive, counters.resident, counters.resident, size);
      state_.forEach("radixPass", runs, {ranks_, spare, count_, lowest_, shift, counters.resident, runs, 1});
      std::swap(ranks_, spare);
    }
  }

  Operations::State& state_;
  const Operand& keys_;
  uint32_t count_;
  Scratch storage_;
  Resident ranks_;  ///< In `storage_`, or in the spare array after an odd number of passes.
  uint32_t lowest_ = 0;
  uint32_t span_ = 0;  ///< From the lowest rank to the highest.
};

}  // namespace

Result<SortChoice> Operations::sort(const Argument& keys) const {
  return api::guard([&] {
    const Operand operand("keys", keys, {Type::F32, Type::I32, Type::U32});
    operand.requireOutput({});
    return Sorter(*state_, operand).run();
  });
}

}  // namespace rewarp
