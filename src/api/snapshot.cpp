#include "api/snapshot.h"

#include <algorithm>

#include "api/problems.h"

namespace rewarp::api {
namespace {

constexpr size_t kAlignment = 256;

size_t paddingOf(const std::byte* start) { return reinterpret_cast<uintptr_t>(start) % kAlignment; }

}  // namespace

const Array* arrayOf(const Argument& argument) {
  const auto* resident = std::get_if<Resident>(&argument.content);
  return resident != nullptr ? &resident->array() : std::get_if<Array>(&argument.content);
}

bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
  return std::max(a.data(), b.data()) < std::min(a.data() + a.size(), b.data() + b.size());
}

Snapshot::Snapshot(std::span<const Argument> arguments) {
  std::vector<std::pair<const std::byte*, const std::byte*>> ranges;
  for (const Argument& argument : arguments) {
    if (const auto* resident = std::get_if<Resident>(&argument.content)) take(Resident(*resident).download());
    const Array* array = arrayOf(argument);
    if (array == nullptr || array->bytes.empty()) continue;
    ranges.emplace_back(array->bytes.data(), array->bytes.data() + array->bytes.size());
  }
  std::ranges::sort(ranges);
  for (size_t i = 0; i < ranges.size();) {
    auto [start, end] = ranges[i];
    for (; i < ranges.size() && ranges[i].first <= end; ++i) end = std::max(end, ranges[i].second);
    AlignedBytes copy(paddingOf(start) + (end - start), kAlignment);
    std::copy(start, end, copy.data() + paddingOf(start));
    copies_.emplace(start, std::move(copy));
  }
}

Array Snapshot::operator[](const Array& array) const {
  Array moved = array;
  if (array.bytes.empty()) return moved;
  const auto& [start, copy] = *std::prev(copies_.upper_bound(array.bytes.data()));
  moved.bytes = {copy.data() + paddingOf(start) + (array.bytes.data() - start), array.bytes.size()};
  return moved;
}

std::vector<Argument> Snapshot::operator[](std::span<const Argument> arguments) const {
  std::vector<Argument> moved;
  for (const Argument& argument : arguments) {
    const Array* array = arrayOf(argument);
    moved.push_back(array != nullptr ? Argument((*this)[*array]) : argument);
  }
  return moved;
}

}  // namespace rewarp::api
