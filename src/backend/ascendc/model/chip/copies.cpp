// DataCopy and DataCopyPad.
#include <algorithm>
#include <cstring>

#include "backend/ascendc/model/chip/lanes.h"
#include "backend/ascendc/model/chip/numbers.h"
#include "backend/ascendc/model/chip/sharing.h"
#include "backend/ascendc/model/chip/trap.h"

namespace ascend_model {
namespace {

/// The bytes of one block.
int64_t checkedLength(const Copy& shape, const Local& local) {
  requireAligned(local);
  requireRange("blockCount", shape.blocks, 0, 4095);
  requireRange("blockLen", shape.length, 0, shape.unit == 1 ? 2097151 : UINT16_MAX);
  if (shape.isCompact && !is950()) fail("bad_parameter", "only dav-3510 has PaddingMode::Compact");
  const int64_t bytes = shape.length * shape.unit;
  if (bytes % sizeOf(local.type) != 0) {
    fail("copy_length", "blockLen counts bytes, and %ld is no whole number of %s", bytes, nameOf(local.type));
  }
  return bytes;
}

void fill(Core& core, int64_t start, int64_t end, Type type, uint64_t bits, bool isDefined) {
  for (int64_t at = start; at < end; at += sizeOf(type)) std::memcpy(core.data + at, &bits, sizeOf(type));
  std::memset(core.unknown.data() + start, isDefined ? 0 : 0xff, end - start);
  std::memset(core.isPadding.data() + start, isDefined ? 0 : 1, end - start);
}

void requireDefined(const Core& core, const Local& view, int64_t start, int64_t bytes) {
  const uint8_t* first = core.unknown.data() + start;
  const uint8_t* found = std::find_if(first, first + bytes, [](uint8_t bits) { return bits != 0; });
  if (found == first + bytes) return;
  const int64_t at = found - core.unknown.data();
  failOnUnknown(core.isPadding[at] != 0, "copies out", (at - view.offset) / sizeOf(view.type));
}

void addTo(Allocation& allocation, uintptr_t address, const uint8_t* from, int64_t bytes, Type type) {
  const int64_t size = sizeOf(type);
  if (address % size != 0) fail("misaligned", "the address is no multiple of the element's size");
  auto* to = reinterpret_cast<uint8_t*>(address);
  for (int64_t at = 0; at < bytes; at += size) {
    if (*allocation.unknownAt(address + at) != 0) failOnUnknown(false, "adds to", at / size);
    uint64_t sum = 0;
    uint64_t term = 0;
    std::memcpy(&sum, to + at, size);
    std::memcpy(&term, from + at, size);
    sum = isFloat(type) ? encode(type, decode(type, sum) + decode(type, term)) : sum + term;
    std::memcpy(to + at, &sum, size);
  }
}

}  // namespace

Copy wholeBlocks(const Site& site, Type type, int64_t count) {
  enter(site);
  requireRange("the count", count, 0, UINT32_MAX);
  const int64_t bytes = count * sizeOf(type);
  if (bytes % kBlockBytes != 0) {
    fail("copy_length", "of %ld bytes it drops the last %ld; use DataCopyPad", bytes, bytes % kBlockBytes);
  }
  return {.length = bytes / kBlockBytes, .unit = kBlockBytes};
}

void copy(const Site& site, const Local& to, const Global& from, const Copy& shape, const Padding& padding) {
  Core& core = issue(site, PIPE_MTE2);
  const int64_t bytes = checkedLength(shape, to);
  const int64_t size = sizeOf(to.type);
  requireRange("leftPadding", padding.left, 0, kBlockBytes / size);
  requireRange("rightPadding", padding.right, 0, kBlockBytes / size);
  if (size == 8 && padding.bits != 0) fail("bad_parameter", "64-bit elements can be padded only with 0");
  if (bytes == 0 || shape.blocks == 0) return;
  core.requireInside(to, to.offset, 0);
  if (shape.unit == 1 && !is950() && core.layout.buffers[to.buffer].position == AscendC::TPosition::VECCALC) {
    fail("unsupported_position", "dav-2201 copies from global memory to VECIN or VECOUT, and this is at VECCALC");
  }

  const bool isPadded = !shape.isCompact && padding.left + padding.right != 0;
  const int64_t left = isPadded ? padding.left * size : 0;
  const int64_t slots = roundUp(left + bytes + (isPadded ? padding.right * size : 0), kBlockBytes);
  const int64_t pitch = shape.isCompact ? bytes : slots + shape.destinationGap * kBlockBytes;
  if (shape.isCompact) {
    core.requireInside(to, to.offset, bytes * shape.blocks);
    core.touch(to.offset, bytes * shape.blocks, Access::Write);
  }
  for (int64_t block = 0; block < shape.blocks; ++block) {
    const int64_t start = to.offset + block * pitch;
    const int64_t end = shape.isCompact ? roundUp(start + bytes, kBlockBytes) : start + slots;
    if (!shape.isCompact) {
      core.requireInside(to, start, slots);
      core.touch(start, slots, Access::Write);
    }
    const int64_t offset = block * (bytes + shape.sourceGap * shape.unit);
    Allocation& allocation = sharing::touch(core, from, offset, bytes, Access::Read);
    const auto* source = reinterpret_cast<const uint8_t*>(from.address + offset);
    std::memcpy(core.data + start + left, source, bytes);
    std::memcpy(&core.unknown[start + left], allocation.unknownAt(from.address + offset), bytes);
    std::memset(&core.isPadding[start + left], 0, bytes);

    // With no padding asked for, `isPad` has no effect, and the block's first element fills the slot.
    const bool isDefined = isPadded && padding.hasValue;
    uint64_t bits = isDefined ? padding.bits : ~uint64_t{0};
    if (!isPadded) std::memcpy(&bits, source, size);
    fill(core, start, start + left, to.type, bits, isDefined);
    fill(core, start + left + bytes, end, to.type, bits, isDefined);
  }
}

void copy(const Site& site, const Global& to, const Local& from, const Copy& shape) {
  Core& core = issue(site, PIPE_MTE3);
  const int64_t bytes = checkedLength(shape, from);
  if (bytes == 0) return;
  if (core.atomicAdd && *core.atomicAdd != from.type) {
    fail("unsupported_type", "it copies %s, and SetAtomicAdd named %s", nameOf(from.type), nameOf(*core.atomicAdd));
  }
  const int64_t pitch = shape.isCompact ? bytes : roundUp(bytes, kBlockBytes) + shape.sourceGap * kBlockBytes;
  for (int64_t block = 0; block < shape.blocks; ++block) {
    const int64_t start = from.offset + block * pitch;
    core.requireInside(from, start, bytes);
    core.touch(start, bytes, Access::Read);
    requireDefined(core, from, start, bytes);
    const int64_t offset = block * (bytes + shape.destinationGap * shape.unit);
    Allocation& allocation = sharing::touch(core, to, offset, bytes, Access::Write, core.atomicAdd.has_value());
    if (core.atomicAdd) {
      addTo(allocation, to.address + offset, core.data + start, bytes, from.type);
    } else {
      std::memcpy(reinterpret_cast<void*>(to.address + offset), core.data + start, bytes);
      std::memset(allocation.unknownAt(to.address + offset), 0, bytes);
    }
  }
}

void copy(const Site& site, const Local& to, const Local& from, const Copy& shape) {
  Core& core = issue(site, PIPE_V);
  const int64_t bytes = checkedLength(shape, to);
  requireAligned(from);
  for (int64_t block = 0; block < shape.blocks && bytes != 0; ++block) {
    const auto part = [&](Local view, int64_t gap) {
      view.offset += block * (bytes + gap * kBlockBytes);
      view.bytes -= block * (bytes + gap * kBlockBytes);
      return view;
    };
    const Local source = part(from, shape.sourceGap);
    const Local destination = part(to, shape.destinationGap);
    requireApartOrSame(destination, bytes, source, bytes);
    store(core, destination, load(core, source, bytes / sizeOf(to.type)));
  }
}

void setAtomicAdd(const Site& site, bool isOn, Type type) {
  Core& core = enter(site);
  if (isOn) requireType(type, kFloats | kBFloat | typesOf(Type::I8, Type::I16, Type::I32));
  core.atomicAdd = isOn ? std::optional(type) : std::nullopt;
}

}  // namespace ascend_model
