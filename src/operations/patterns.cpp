#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "api/problems.h"
#include "operations/state.h"

namespace rewarp {
namespace {

using namespace operations;

static_assert(sizeof(Match) == 3 * sizeof(uint32_t));

/// As kernels/patterns.cuh takes them.
struct Tables {
  explicit Tables(std::span<const Pattern> patterns) : entries(3 * patterns.size()) {
    for (size_t i = 0; i < patterns.size(); ++i) {
      if (patterns[i].bytes.empty()) refuse(fmt::format("pattern {} is empty", i));
      ++buckets[static_cast<uint8_t>(patterns[i].bytes[0]) + 1];
    }
    std::partial_sum(buckets.begin(), buckets.end(), buckets.begin());
    std::vector<uint32_t> next = buckets;
    for (const auto& [text, tag] : patterns) {
      const size_t at = size_t{3} * next[static_cast<uint8_t>(text[0])]++;
      entries[at] = tag;
      entries[at + 1] = bytes.size();
      entries[at + 2] = text.size();
      bytes += text;
    }
    if (std::max(bytes.size(), entries.size()) > kMaxElements) refuse("the patterns have 2^31 bytes or more");
  }

  std::vector<uint32_t> buckets = std::vector<uint32_t>(257);
  std::vector<uint32_t> entries;
  std::string bytes;
};

}  // namespace

Result<std::vector<Match>> Operations::findPatterns(const Argument& text, std::span<const Pattern> patterns) const {
  return api::guard([&] {
    const uint64_t size = requireArray("text", text).bytes.size();
    if (size > kMaxElements) refuse("`text` has 2^31 bytes or more");
    const Tables tables(patterns);
    std::vector<uint32_t> counts(ceilDiv(size, kernels::kRun));
    std::vector<Match> matches;
    const auto pass = [&](uint32_t lists) {
      state_->forEach("findPatterns", counts.size(),
                      {text, size, tables.buckets, tables.entries, tables.bytes, counts, matches, lists});
    };

    pass(0);
    uint64_t total = 0;
    for (uint32_t& count : counts) total += std::exchange(count, total);
    if (3 * total > kMaxElements) refuse(fmt::format("there are {} matches, too many for one call", total));
    matches.resize(total);
    if (total != 0) pass(1);
    return matches;
  });
}

}  // namespace rewarp
