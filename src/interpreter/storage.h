#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "interpreter/interpreter.h"
#include "interpreter/ordering.h"
#include "interpreter/shadow.h"

namespace rewarp::interpreter {

inline constexpr uint32_t kPageSize = 1024;

enum class AccessKind : uint8_t { Read, Write, AtomicRead, AtomicWrite };

/// The recent accesses to one page. A cell is as wide as the narrowest access so far, and holds two events of each
/// kind. Each of those eight planes takes memory only once it is used.
class History {
 public:
  /// Splits cells until an access covers whole ones, and returns their size.
  uint32_t fit(uint32_t offset, uint32_t size) {
    if (((offset | size) & ((1U << shift_) - 1)) != 0) split(std::countr_zero(offset | size));
    return 1U << shift_;
  }

  bool has(AccessKind kind) const { return !planes_[planeOf(kind, 0)].empty(); }

  Event get(AccessKind kind, uint32_t which, uint32_t offset) const {
    const std::vector<Event>& plane = planes_[planeOf(kind, which)];
    return plane.empty() ? Event{} : plane[offset >> shift_];
  }

  void set(AccessKind kind, uint32_t which, uint32_t offset, const Event& event) {
    std::vector<Event>& plane = planes_[planeOf(kind, which)];
    if (plane.empty() && event) plane.resize(kPageSize >> shift_);
    if (!plane.empty()) plane[offset >> shift_] = event;
  }

 private:
  static size_t planeOf(AccessKind kind, uint32_t which) { return static_cast<size_t>(kind) * 2 + which; }
  void split(uint32_t shift);

  uint32_t shift_ = 3;
  std::array<std::vector<Event>, 8> planes_;
};

/// The shadow of a range of memory. It is made a page at a time, as the range is touched.
class Storage {
 public:
  struct Contents {
    Shadow shadow;           ///< Of the bytes that have been written.
    uint64_t unwritten = 0;  ///< The bits of the others.
  };

  explicit Storage(uint64_t size) : pages_(size / kPageSize + 1) {}

  Contents read(uint64_t offset, uint32_t size) const;
  void write(uint64_t offset, uint32_t size, const Shadow& shadow);
  History& historyAt(uint64_t offset) { return pageAt(offset).history; }

  /// Records that another schedule may write other bytes, so that no byte's own taint tells all.
  void taintFootprint(Taint taint) { footprint_ |= taint; }

  /// `taint` is added to that of every byte.
  BufferEffects effects(uint64_t offset, uint64_t size, Taint taint) const;

 private:
  struct Byte {
    bool written = false;
    Taint taint = 0;
    uint8_t undefined = 0;
  };

  struct Page {
    History history;
    std::vector<Byte> bytes;        ///< Empty until one is written.
    std::vector<uint32_t> origins;  ///< Empty until one is undefined.
  };

  Page& pageAt(uint64_t offset) {
    std::unique_ptr<Page>& page = pages_[offset / kPageSize];
    if (!page) page = std::make_unique<Page>();
    return *page;
  }

  /// Null if nothing in the page has been written.
  const Page* writtenPageAt(uint64_t offset) const {
    const Page* page = pages_[offset / kPageSize].get();
    return page && !page->bytes.empty() ? page : nullptr;
  }

  std::vector<std::unique_ptr<Page>> pages_;
  Taint footprint_ = 0;
};

}  // namespace rewarp::interpreter
