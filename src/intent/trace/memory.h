#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "intent/trace/arithmetic.h"
#include "intent/trace/ordering.h"

namespace rewarp::intent {

/// What an address may point into.
struct Object {
  enum class Kind : uint8_t { None, Tensor, Shared, Local, Opaque };

  Kind kind = Kind::None;
  std::string name;
  uint64_t size = 0;                ///< In bytes.
  ir::Type element = ir::Type::I8;  ///< This and the next are a tensor's.
  uint32_t number = 0;
};

/// An element of a tensor that a box of blocks touches.
struct Touch {
  uint8_t object = 0;
  int64_t index = 0;
  SlopeId slope = 0;  ///< In elements.
  ir::Location location;
  TermId value = kNoTerm;  ///< None if it is only read.
  /// If there is one, `value` is what the block's atomics contribute, and this op combines that with the rest.
  std::optional<ir::Opcode> accumulator;
};

/// The memory that one block sees. Gives up on a race within the block.
class Memory {
 public:
  Memory(std::span<const Object> objects, size_t threads, Terms& terms, Box& box, Arithmetic& arithmetic,
         Assumptions& assumptions);

  struct Access {
    ir::Type type;
    uint32_t alignment;
  };

  Ordering ordering;

  Datum load(const Access& access, Lane lane, const Datum& address);
  void store(const Access& access, Lane lane, const Datum& address, const Datum& value, TermId path);
  /// An atomic update by the pure op `opcode`.
  void update(const Access& access, Lane lane, const Datum& address, ir::Opcode opcode, const Datum& value);

  uint64_t bytes() const { return pageCount_ * sizeof(Page); }
  /// Once the box is final. Gives up on an element that is out of bounds anywhere in it.
  std::vector<Touch> finish();

 private:
  static constexpr int64_t kPageCells = 32;

  struct Cell {
    Datum value = Datum::of(kUndefined);
    Accessors writers;
    Accessors readers;
    TermId initial = kNoTerm;  ///< A tensor's element, once something has needed it.
    uint32_t site = 0;         ///< Of the last write, or else the first read. Zero while it is untouched.
    SlopeId slope = 0;
    bool isWritten = false;
    bool isFirstSinceBarrier = false;       ///< The last write was, so other threads may repeat it.
    std::optional<ir::Opcode> accumulator;  ///< Set while the last write is atomic.
  };
  using Page = std::array<Cell, kPageCells>;

  /// An object's cells. Those of a variable are as wide as its narrowest access so far.
  struct Cells {
    uint32_t width = 0;
    std::unordered_map<int64_t, Page> pages;
    int64_t latest = -1;
    Page* page = nullptr;
  };

  /// The cells of one access are `step` apart.
  struct Place {
    const Object& object;
    Cells& cells;
    int64_t first;
    int64_t step;
    uint32_t count;
    SlopeId slope;
  };

  Place locate(const Access& access, Lane lane, const Datum& address);
  void narrow(const Object& object, Cells& cells, uint32_t width);
  Cell& cellAt(Cells& cells, int64_t index);
  Cell& touch(const Place& place, uint32_t position);
  Datum contents(const Place& place, uint32_t position, Cell& cell);
  Datum read(const Place& place, uint32_t position, Lane lane);
  void requireOrdered(const Place& place, const Cell& cell, Lane lane, bool isWrite) const;

  std::span<const Object> objects_;
  std::vector<Cells> cells_;
  int64_t threads_;
  uint64_t pageCount_ = 0;
  Terms& terms_;
  Box& box_;
  Arithmetic& arithmetic_;
  Assumptions& assumptions_;
};

}  // namespace rewarp::intent
