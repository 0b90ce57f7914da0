#include "intent/trace/memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "intent/plan/plan.h"
#include "intent/trace/effort.h"
#include "intent/trace/paths.h"
#include "ir/memory.h"

namespace rewarp::intent {
namespace {

using ir::Type;
using Kind = Object::Kind;

[[noreturn]] void refuse(const char* format, const Object& object, ir::Location location = {}) {
  throw GiveUp(fmt::format(fmt::runtime(format), object.name), location);
}

}  // namespace

Memory::Memory(std::span<const Object> objects, size_t threads, Terms& terms, Box& box, Arithmetic& arithmetic,
               Assumptions& assumptions)
    : ordering(threads),
      objects_(objects),
      cells_(objects.size()),
      threads_(threads),
      terms_(terms),
      box_(box),
      arithmetic_(arithmetic),
      assumptions_(assumptions) {}

Memory::Place Memory::locate(const Access& access, Lane lane, const Datum& address) {
  if (address.object == 0) throw GiveUp(address.isKnown() ? "an address is null" : "an address depends on the data");
  const Object& object = objects_[address.object];
  if (object.kind == Kind::Opaque) throw GiveUp("a plan cannot read a global variable or a struct parameter");
  Cells& cells = cells_[address.object];
  const uint32_t size = sizeOf(access.type);
  if (address.bits >= object.size || object.size - address.bits < size)
    refuse("`{}` is accessed out of bounds", object);

  const bool isTensor = object.kind == Kind::Tensor;
  if (cells.width == 0) cells.width = isTensor ? sizeOf(object.element) : size;
  if (size < cells.width) narrow(object, cells, size);
  const uint32_t alignment = std::max(access.alignment, cells.width);
  if ((address.bits & (alignment - 1)) != 0) refuse("an access to `{}` is misaligned", object);
  if (isTensor) {
    if (address.slope != 0) box_.pinUnlessMultiple(address.slope, alignment);
    assumptions_.alignments[address.object] = std::max(assumptions_.alignments[address.object], alignment);
  } else {
    box_.pin(address.slope);
  }

  const int shift = std::countr_zero(cells.width);
  const auto index = static_cast<int64_t>(address.bits >> shift);
  if (object.kind == Kind::Local) return {object, cells, index * threads_ + lane, threads_, size >> shift, 0};
  return {object, cells, index, 1, size >> shift, isTensor ? address.slope : SlopeId{0}};
}

void Memory::narrow(const Object& object, Cells& cells, uint32_t width) {
  if (object.kind == Kind::Tensor) refuse("an access to `{}` is narrower than its elements", object);
  const Cells old = std::exchange(cells, {.width = width});
  const int64_t parts = old.width / width;
  const int64_t step = object.kind == Kind::Local ? threads_ : 1;
  for (const auto& [number, page] : old.pages) {
    for (int64_t i = 0; i < kPageCells; ++i) {
      const int64_t index = number * kPageCells + i;
      for (int64_t part = 0; part < parts && page[i].site != 0; ++part) {
        Cell& cell = cellAt(cells, (index / step * parts + part) * step + index % step) = page[i];
        cell.value = arithmetic_.part(page[i].value, part * width * 8, ir::integerOfSize(width));
      }
    }
  }
}

Memory::Cell& Memory::cellAt(Cells& cells, int64_t index) {
  if (cells.latest != index / kPageCells) {
    cells.latest = index / kPageCells;
    const auto [entry, isNew] = cells.pages.try_emplace(cells.latest);
    pageCount_ += isNew ? 1 : 0;
    cells.page = &entry->second;
  }
  return (*cells.page)[index % kPageCells];
}

Memory::Cell& Memory::touch(const Place& place, uint32_t position) {
  Cell& cell = cellAt(place.cells, place.first + position * place.step);
  if (cell.site == 0) {
    cell.site = terms_.site;
    cell.slope = place.slope;
  } else if (cell.slope != place.slope) {
    // Two accesses meet in this block that do not in the next.
    box_.pinDifference(cell.slope, place.slope);
  }
  return cell;
}

Datum Memory::contents(const Place& place, uint32_t position, Cell& cell) {
  const Object& object = place.object;
  if (cell.isWritten || object.kind != Kind::Tensor) return cell.value;
  if (cell.initial == kNoTerm) cell.initial = terms_.element(object.number, object.element, place.first + position, 0);
  return Datum::of(cell.initial);
}

void Memory::requireOrdered(const Place& place, const Cell& cell, Lane lane, bool isWrite) const {
  if (cell.accumulator && place.object.kind == Kind::Tensor) {
    refuse("`{}` has both atomic and plain accesses", place.object);
  }
  if (!ordering.orders(cell.writers, lane) || (isWrite && !ordering.orders(cell.readers, lane))) {
    refuse("two threads may race on `{}`", place.object);
  }
}

Datum Memory::read(const Place& place, uint32_t position, Lane lane) {
  Cell& cell = touch(place, position);
  requireOrdered(place, cell, lane, false);
  ordering.add(cell.readers, lane);
  return contents(place, position, cell);
}

Datum Memory::load(const Access& access, Lane lane, const Datum& address) {
  const Place place = locate(access, lane, address);
  if (place.count == 1) return read(place, 0, lane);
  const uint32_t width = place.cells.width;
  Datum whole;
  for (uint32_t i = 0; i < place.count; ++i) {
    whole = arithmetic_.withPart(whole, integerLike(access.type), read(place, i, lane), ir::integerOfSize(width),
                                 i * width * 8);
  }
  return whole;
}

void Memory::store(const Access& access, Lane lane, const Datum& address, const Datum& value, TermId path) {
  const Place place = locate(access, lane, address);
  const bool isTensor = place.object.kind == Kind::Tensor;
  const Type unit = ir::integerOfSize(place.cells.width);
  for (uint32_t i = 0; i < place.count; ++i) {
    Cell& cell = touch(place, i);
    Datum part = place.count == 1 ? value : arithmetic_.part(value, i * bitWidth(unit), unit);
    if (path == kAlways && cell.isFirstSinceBarrier && ordering.precedesBarrier(cell.readers) &&
        !ordering.orders(cell.writers, lane)) {
      const Type type = cell.value.term > kUndefined ? terms_.typeOf(cell.value.term) : unit;
      assumptions_.repeatedStores.push_back({arithmetic_.termOf(cell.value, type), arithmetic_.termOf(part, type),
                                             place.object.name, terms_.locations[terms_.site]});
      ordering.add(cell.writers, lane);
      continue;
    }
    requireOrdered(place, cell, lane, true);
    if (isTensor && part.term == kUndefined) refuse("`{}` gets a value that was never written", place.object);
    if (path != kAlways) {
      const Datum old = contents(place, i, cell);
      const TermId typed = std::max(part.term, old.term);
      const Type type = isTensor ? place.object.element : typed > kUndefined ? terms_.typeOf(typed) : unit;
      part = Datum::of(storeOnPath(terms_, path, arithmetic_.termOf(part, type), arithmetic_.termOf(old, type)));
    }
    cell.value = isTensor ? Datum{part.bits, arithmetic_.termOf(part, place.object.element), 0, 0, part.state} : part;
    cell.site = terms_.site;
    cell.isWritten = true;
    cell.isFirstSinceBarrier = ordering.precedesBarrier(cell.writers) && ordering.precedesBarrier(cell.readers);
    cell.accumulator.reset();
    cell.writers = cell.readers = {};
    ordering.add(cell.writers, lane);
  }
}

void Memory::update(const Access& access, Lane lane, const Datum& address, ir::Opcode opcode, const Datum& value) {
  const Place place = locate(access, lane, address);
  const bool isTensor = place.object.kind == Kind::Tensor;
  if (place.count != 1 || (isTensor && access.type != place.object.element)) {
    refuse("an atomic on `{}` has another type than its elements", place.object);
  }
  const bool isFirst = cellAt(place.cells, place.first).site == 0;
  Cell& cell = touch(place, 0);
  if (isTensor) {
    // Other blocks may add to it, and a sum over a box is no term.
    box_.pinAll();
    if (!isFirst && cell.accumulator != opcode) refuse("`{}` has both atomic and plain accesses", place.object);
    if (isFirst) cell.value = {identityOf(opcode, access.type)};
  } else if (!ordering.precedesBarrier(cell.readers) ||
             (cell.accumulator != opcode && !ordering.precedesBarrier(cell.writers))) {
    refuse("two threads may race on `{}`", place.object);
  }
  cell.value = arithmetic_.apply(opcode, access.type, access.type, cell.value, value, {});
  cell.site = terms_.site;
  cell.isWritten = true;
  cell.isFirstSinceBarrier = false;
  cell.accumulator = opcode;
  ordering.add(cell.writers, lane);
}

std::vector<Touch> Memory::finish() {
  std::vector<Touch> touches;
  for (size_t id = 0; id < objects_.size(); ++id) {
    const Object& object = objects_[id];
    if (object.kind != Kind::Tensor) continue;
    const int64_t width = cells_[id].width;
    for (const auto& [number, page] : cells_[id].pages) {
      for (int64_t i = 0; i < kPageCells; ++i) {
        const Cell& cell = page[i];
        if (cell.site == 0) continue;
        Triple slope = box_.live(cell.slope);
        for (int64_t& step : slope) step /= width;
        const int64_t index = number * kPageCells + i;
        const ir::Location location = terms_.locations[cell.site];
        const Span span = spanOf(slope, box_.extent());
        if (index + span.low < 0 || (index + span.high + 1) * width > object.size) {
          refuse("`{}` is accessed out of bounds", object, location);
        }
        const TermId value = cell.isWritten ? arithmetic_.termOf(cell.value, object.element) : kNoTerm;
        touches.push_back({static_cast<uint8_t>(id), index, box_.intern(slope), location, value, cell.accumulator});
        if (cell.initial != kNoTerm) terms_.setSlope(cell.initial, touches.back().slope);
      }
    }
  }
  return touches;
}

}  // namespace rewarp::intent
