#include "backend/ascendc/model/chip/lanes.h"

#include <cstring>

#include "backend/ascendc/model/chip/trap.h"

namespace ascend_model {
namespace {

template <typename Word>
uint64_t readWord(const uint8_t* from) {
  Word word;
  std::memcpy(&word, from, sizeof(Word));
  return word;
}

template <typename Word>
void writeWord(uint8_t* to, uint64_t bits) {
  const auto word = static_cast<Word>(bits);
  std::memcpy(to, &word, sizeof(Word));
}

template <typename Function>
void withWord(Type type, const Function& function) {
  switch (sizeOf(type)) {
    case 1: return function(uint8_t{});
    case 2: return function(uint16_t{});
    case 4: return function(uint32_t{});
    default: return function(uint64_t{});
  }
}

int64_t claim(Core& core, const Local& view, int64_t offset, int64_t count, Access access) {
  const int64_t start = view.offset + offset;
  core.requireInside(view, start, count * sizeOf(view.type));
  core.touch(start, count * sizeOf(view.type), access);
  return start;
}

void loadRun(Core& core, const Local& view, int64_t offset, int64_t count, Lane* lanes) {
  const int64_t start = claim(core, view, offset, count, Access::Read);
  withWord(view.type, [&]<typename Word>(Word) {
    for (int64_t i = 0; i < count; ++i) {
      const size_t at = start + i * sizeof(Word);
      lanes[i] = {readWord<Word>(core.data + at), readWord<Word>(&core.unknown[at]),
                  readWord<Word>(&core.isPadding[at]) != 0};
    }
  });
}

void storeRun(Core& core, const Local& view, int64_t offset, int64_t count, const Lane* lanes) {
  const int64_t start = claim(core, view, offset, count, Access::Write);
  withWord(view.type, [&]<typename Word>(Word) {
    for (int64_t i = 0; i < count; ++i) {
      const size_t at = start + i * sizeof(Word);
      writeWord<Word>(core.data + at, lanes[i].bits);
      writeWord<Word>(&core.unknown[at], lanes[i].unknown);
      writeWord<Word>(&core.isPadding[at], lanes[i].isPadding ? ~uint64_t{0} : 0);
    }
  });
}

template <typename Function>
void forEachRun(Type type, const Offsets& offsets, const Function& function) {
  for (size_t first = 0, end = 0; first < offsets.size(); first = end) {
    for (end = first + 1; end < offsets.size() && offsets[end] == offsets[end - 1] + sizeOf(type);) ++end;
    function(first, static_cast<int64_t>(end - first));
  }
}

}  // namespace

Lanes load(Core& core, const Local& view, int64_t count) {
  core.requireInside(view, view.offset, count * sizeOf(view.type));
  Lanes lanes(count);
  loadRun(core, view, 0, count, lanes.data());
  return lanes;
}

Lanes load(Core& core, const Local& view, const Offsets& offsets) {
  Lanes lanes(offsets.size());
  forEachRun(view.type, offsets,
             [&](size_t first, int64_t count) { loadRun(core, view, offsets[first], count, &lanes[first]); });
  return lanes;
}

void store(Core& core, const Local& view, const Lanes& lanes) {
  storeRun(core, view, 0, static_cast<int64_t>(lanes.size()), lanes.data());
}

void store(Core& core, const Local& view, const Offsets& offsets, const Lanes& lanes) {
  forEachRun(view.type, offsets,
             [&](size_t first, int64_t count) { storeRun(core, view, offsets[first], count, &lanes[first]); });
}

void requireKnown(const Lanes& lanes, const char* use) {
  for (size_t i = 0; i < lanes.size(); ++i) {
    if (lanes[i].unknown != 0) failOnUnknown(lanes[i].isPadding, use, static_cast<int64_t>(i));
  }
}

std::vector<int64_t> activeElements(const Mask& mask, int64_t width) {
  if (width > 128) fail("not_modelled", "the model has no masks for 8-bit elements");
  if (!mask.isBits) requireRange("the mask", mask.count, 0, width);
  std::vector<int64_t> elements;
  for (int64_t i = 0; i < 128; ++i) {
    if (mask.isBits ? (mask.bits[i / 64] >> (i % 64) & 1) != 0 : i < mask.count) elements.push_back(i);
  }
  if (!elements.empty()) requireRange("the mask's highest bit", elements.back(), 0, width - 1);
  return elements;
}

Offsets offsetsInRepeat(Type type, const std::vector<int64_t>& elements, int64_t repeat, const Strides& strides) {
  requireRange("a stride", strides.block, 0, UINT16_MAX);
  requireRange("a stride", strides.repeat, 0, UINT16_MAX);
  Offsets offsets(elements.size());
  for (size_t i = 0; i < elements.size(); ++i) {
    const int64_t byte = elements[i] * sizeOf(type);
    offsets[i] = (repeat * strides.repeat + byte / kBlockBytes * strides.block) * kBlockBytes + byte % kBlockBytes;
  }
  return offsets;
}

bool overlap(const Local& first, int64_t firstBytes, const Local& second, int64_t secondBytes) {
  return first.offset < second.offset + secondBytes && second.offset < first.offset + firstBytes;
}

void requireApart(const Local& to, int64_t toBytes, const Local& from, int64_t fromBytes, const char* what) {
  if (overlap(to, toBytes, from, fromBytes)) fail("operand_overlap", "the destination overlaps %s", what);
}

void requireApartOrSame(const Local& to, int64_t toBytes, const Local& from, int64_t fromBytes) {
  if (to.offset == from.offset && toBytes <= fromBytes) return;
  requireApart(to, toBytes, from, fromBytes, "a part of a source, and would overwrite it before it is read");
}

}  // namespace ascend_model
