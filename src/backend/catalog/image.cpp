#include "backend/catalog/image.h"

#include <algorithm>
#include <cstring>

namespace rewarp::catalog {
namespace {

constexpr size_t kPage = 4096;
constexpr uint64_t kAlignment = 256;

/// In order, with those that overlap or touch made one.
std::vector<std::span<std::byte>> rangesOf(const runtime::Launch& launch) {
  std::vector<std::span<std::byte>> all;
  for (const std::span<const runtime::Buffer> buffers : {launch.buffers, launch.globals}) {
    for (const runtime::Buffer& buffer : buffers) all.emplace_back(buffer.data, buffer.size);
  }
  std::ranges::sort(all, {}, [](std::span<std::byte> range) { return range.data(); });
  // The search needs one that starts below every address.
  std::vector<std::span<std::byte>> ranges(1);
  for (const std::span<std::byte> range : all) {
    std::byte* end = ranges.back().data() + ranges.back().size();
    if (range.data() > end) {
      ranges.push_back(range);
    } else {
      ranges.back() = {ranges.back().data(), std::max(end, range.data() + range.size())};
    }
  }
  return ranges;
}

}  // namespace

void storeChanges(std::span<const std::byte> before, std::span<const std::byte> after, std::byte* original) {
  for (size_t start = 0; start < before.size(); start += kPage) {
    const size_t end = std::min(start + kPage, before.size());
    if (std::memcmp(&after[start], &before[start], end - start) == 0) continue;
    for (size_t i = start; i < end; ++i) {
      if (after[i] != before[i]) original[i] = after[i];
    }
  }
}

Image::Image(const ir::Kernel& kernel, const runtime::Launch& launch)
    : ranges_(rangesOf(launch)), map_{{.size = ranges_.size()}} {
  std::vector<Entry> placed;
  uint64_t end = kAlignment;
  for (const std::span<std::byte> range : ranges_) {
    const auto start = reinterpret_cast<uintptr_t>(range.data());
    const uint64_t offset = end + (start - end) % kAlignment;
    placed.push_back({start, range.size(), offset - start});
    end = offset + range.size();
  }
  bytes_.resize(end);
  for (size_t i = 0; i < placed.size(); ++i)
    std::ranges::copy(ranges_[i], bytes_.data() + (placed[i].start + placed[i].shift));
  before_ = bytes_;

  const auto addRoot = [&](uint64_t address) {
    map_.push_back({address, 0, std::prev(std::ranges::upper_bound(placed, address, {}, &Entry::start))->shift});
  };
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const ir::Parameter& parameter = kernel.parameters[i];
    uint64_t address = 0;
    if (kernel.typeOf(parameter.value) == ir::Type::Ptr && parameter.aggregateSize == 0)
      std::memcpy(&address, launch.arguments[i], sizeof address);
    addRoot(address);
  }
  for (const runtime::Buffer& global : launch.globals) addRoot(reinterpret_cast<uintptr_t>(global.data));
  map_.insert(map_.end(), placed.begin(), placed.end());
}

void Image::storeChanges() const {
  const std::span<const Entry> placed = std::span(map_).last(ranges_.size());
  for (size_t i = 0; i < placed.size(); ++i) {
    const auto partOf = [&](std::span<const std::byte> all) {
      return all.subspan(placed[i].start + placed[i].shift, placed[i].size);
    };
    catalog::storeChanges(partOf(before_), partOf(bytes_), ranges_[i].data());
  }
}

}  // namespace rewarp::catalog
