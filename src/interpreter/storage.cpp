#include "interpreter/storage.h"

#include <algorithm>

namespace rewarp::interpreter {
namespace {

OrderDependence orderOf(Taint taint) {
  if ((taint & kSchedule) != 0) return OrderDependence::Arbitrary;
  return (taint & kRounding) != 0 ? OrderDependence::Rounding : OrderDependence::None;
}

void addByte(BufferEffects& effects, uint64_t offset, Taint taint, bool undefined) {
  const WrittenRange byte{offset, 1, orderOf(taint), (taint & kOtherBlocks) != 0, undefined};
  WrittenRange* last = effects.written.empty() ? nullptr : &effects.written.back();
  if (last && last->offset + last->size == offset && last->order == byte.order &&
      last->sharedBetweenBlocks == byte.sharedBetweenBlocks && last->undefined == undefined) {
    ++last->size;
  } else {
    effects.written.push_back(byte);
    effects.order = std::max(effects.order, byte.order);
  }
}

}  // namespace

void History::split(uint32_t shift) {
  for (std::vector<Event>& plane : planes_) {
    if (plane.empty()) continue;
    std::vector<Event> finer(kPageSize >> shift);
    for (size_t i = 0; i < finer.size(); ++i) finer[i] = plane[i >> (shift_ - shift)];
    plane = std::move(finer);
  }
  shift_ = shift;
}

Storage::Contents Storage::read(uint64_t offset, uint32_t size) const {
  Contents contents{.shadow = {.taint = footprint_}};
  for (uint32_t i = 0; i < size; ++i, ++offset) {
    const Page* page = writtenPageAt(offset);
    const Byte byte = page ? page->bytes[offset % kPageSize] : Byte{};
    contents.shadow.taint |= byte.taint;
    if (!byte.written) contents.unwritten |= uint64_t{0xff} << 8 * i;
    if (byte.undefined != 0) {
      contents.shadow.absorb({uint64_t{byte.undefined} << 8 * i, page->origins[offset % kPageSize]});
    }
  }
  return contents;
}

void Storage::write(uint64_t offset, uint32_t size, const Shadow& shadow) {
  for (uint32_t i = 0; i < size; ++i, ++offset) {
    Page& page = pageAt(offset);
    const auto undefined = static_cast<uint8_t>(shadow.undefined >> 8 * i);
    if (page.bytes.empty()) page.bytes.resize(kPageSize);
    page.bytes[offset % kPageSize] = {true, shadow.taint, undefined};
    if (undefined != 0) {
      page.origins.resize(kPageSize);
      page.origins[offset % kPageSize] = shadow.origin;
    }
  }
}

BufferEffects Storage::effects(uint64_t offset, uint64_t size, Taint taint) const {
  taint |= footprint_;
  BufferEffects effects{.footprintMayVary = (footprint_ & kSchedule) != 0};
  for (uint64_t at = offset; at < offset + size;) {
    const uint64_t end = std::min(offset + size, (at / kPageSize + 1) * kPageSize);
    for (const Page* page = writtenPageAt(at); page && at < end; ++at) {
      const Byte byte = page->bytes[at % kPageSize];
      if (byte.written) addByte(effects, at - offset, taint | byte.taint, byte.undefined != 0);
    }
    at = end;
  }
  return effects;
}

}  // namespace rewarp::interpreter
