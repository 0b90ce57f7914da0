#include "backend/ascendc/model/chip/sharing.h"

#include <algorithm>
#include <map>
#include <utility>

#include "backend/ascendc/model/chip/trap.h"

namespace ascend_model::sharing {
namespace {

constexpr int64_t kNobody = -1;
constexpr int64_t kSeveral = -2;
constexpr uintptr_t kLineBytes = 64;

/// Bytes that have had the same accesses since the cores last met.
struct Span {
  uintptr_t end = 0;
  /// The latest block to use them, and how. Blocks take turns, so an earlier one is never the current one.
  int64_t block = kNobody;
  Uses uses;
  int64_t otherReader = kNobody;
  int64_t writer = kNobody;
  Site writeSite;
  bool wasRead = false;
  /// Whether all its accesses are atomic.
  bool isAtomic = false;
};

/// A core's copy of 64 bytes, with a bit for each.
struct Line {
  uint64_t dirty = 0;
  uint64_t stale = 0;
  bool wasWritten = false;
};

struct State {
  void* stream = nullptr;
  std::map<uintptr_t, Span> spans;
  /// By address and block.
  std::map<std::pair<uintptr_t, int64_t>, Line> lines;
  bool hasWrittenLines = false;
};

State& state() {
  static State current;
  return current;
}

uintptr_t lineOf(uintptr_t address) { return address / kLineBytes * kLineBytes; }

uint64_t bitsIn(uintptr_t line, uintptr_t start, uintptr_t end) {
  const uintptr_t first = std::max(start, line) - line;
  const uintptr_t count = std::min(end, line + kLineBytes) - line - first;
  return (~uint64_t{0} >> (kLineBytes - count)) << first;
}

/// The first span that starts at `address` or after it, once none straddles it.
std::map<uintptr_t, Span>::iterator splitAt(uintptr_t address) {
  auto& spans = state().spans;
  const auto next = spans.lower_bound(address);
  if (next == spans.begin() || std::prev(next)->second.end <= address) return next;
  Span& before = std::prev(next)->second;
  const auto after = spans.emplace_hint(next, address, before);
  before.end = address;
  return after;
}

std::string writerOf(const Span& span) {
  const std::string who = span.writer == kSeveral ? "other blocks" : "block " + std::to_string(span.writer);
  return describe(span.writeSite) + " in " + who;
}

void use(Core& core, Span& span, int64_t offset, Access access, bool isAtomic) {
  const bool commutes = isAtomic && span.isAtomic;
  if (span.writer != kNobody && span.writer != core.block && !commutes) {
    fail("core_race", "it %s byte %ld of an allocation, and %s writes it", access == Access::Read ? "reads" : "writes",
         offset, writerOf(span).c_str());
  }
  if (span.block != core.block) {
    if (span.block != kNobody && span.writer == kNobody) span.otherReader = span.block;
    span.block = core.block;
    span.uses = {};
  }
  if (access == Access::Write && span.otherReader != kNobody) {
    fail("core_race", "it writes byte %ld of an allocation, and block %ld reads it", offset, span.otherReader);
  }
  core.pipes.check(commutes ? Uses{span.uses.reads} : span.uses, access, "global memory");
  core.pipes.record(span.uses, access);
  if (access == Access::Write) {
    span.isAtomic = isAtomic && !span.wasRead && (span.writer == kNobody || span.isAtomic);
    span.writer = span.writer == kNobody || span.writer == core.block ? core.block : kSeveral;
    span.writeSite = context().site;
  } else {
    span.wasRead = true;
    span.isAtomic = false;
  }
}

void useSpans(Core& core, uintptr_t start, uintptr_t end, uintptr_t base, Access access, bool isAtomic) {
  auto& spans = state().spans;
  splitAt(end);
  auto span = splitAt(start);
  for (uintptr_t at = start; at < end; at = (span++)->second.end) {
    if (span == spans.end() || span->first > at) {
      span = spans.emplace_hint(span, at, Span{span == spans.end() ? end : std::min(end, span->first)});
    }
    use(core, span->second, static_cast<int64_t>(at - base), access, isAtomic);
  }
}

[[noreturn]] void failOnLine(const std::string& other) {
  fail("cache_line_race", "%s writes to the same 64 bytes, and a scalar unit writes back all 64; use DataCopyPad",
       other.c_str());
}

/// What an access means for the lines that any core has cached.
void passCaches(const Core& core, uintptr_t start, uintptr_t end, Access access) {
  if (access == Access::Read && !state().hasWrittenLines) return;
  auto& lines = state().lines;
  for (auto entry = lines.lower_bound({lineOf(start), 0}); entry != lines.end() && entry->first.first < end; ++entry) {
    const auto [address, block] = entry->first;
    Line& line = entry->second;
    if (block == core.block && core.pipes.isScalar()) continue;
    const uint64_t bits = bitsIn(address, start, end);
    if (access == Access::Write && block != core.block && line.wasWritten) {
      failOnLine("the scalar unit of block " + std::to_string(block));
    }
    if ((access == Access::Write ? line.dirty : line.dirty & bits) != 0) {
      fail("stale_cache", "a scalar write here is still in the cache of block %ld; call DataCacheCleanAndInvalid",
           block);
    }
    if (access == Access::Write) line.stale |= bits;
  }
}

void useOwnCache(Core& core, uintptr_t start, uintptr_t end, Access access) {
  for (uintptr_t address = lineOf(start); address < end; address += kLineBytes) {
    Line& line = state().lines[{address, core.block}];
    const uint64_t bits = bitsIn(address, start, end);
    if ((access == Access::Write ? line.stale : line.stale & bits) != 0) {
      fail("stale_cache", "the core has cached these bytes, and they have changed; call DataCacheCleanAndInvalid");
    }
    if (access == Access::Read) continue;
    for (auto span = splitAt(address); span != state().spans.end() && span->first < address + kLineBytes; ++span) {
      const Span& near = span->second;
      if (near.writer != kNobody && near.writer != core.block) failOnLine(writerOf(near));
      if (near.block == core.block) core.pipes.check(near.uses, Access::Read, "a cache line");
    }
    line.dirty |= bits;
    line.wasWritten = true;
    state().hasWrittenLines = true;
  }
}

}  // namespace

void startLaunch(void* stream) { state() = {stream}; }

void meet() {
  state().spans.clear();
  for (auto& [key, line] : state().lines) line.wasWritten = line.dirty != 0;
}

Allocation& touch(Core& core, const Global& view, int64_t offset, int64_t bytes, Access access, bool isAtomic) {
  if (offset + bytes > view.bytes) {
    fail("out_of_bounds", "it reaches byte %ld of a global tensor that has %ld", offset + bytes, view.bytes);
  }
  const uintptr_t start = view.address + offset;
  Allocation& allocation = allocationOf(start, bytes);
  useFromStream(allocation, access, state().stream);
  useSpans(core, start, start + bytes, allocation.start, access, isAtomic);
  passCaches(core, start, start + bytes, access);
  if (core.pipes.isScalar()) useOwnCache(core, start, start + bytes, access);
  return allocation;
}

void flush(const Core& core, uintptr_t address, bool isEntire) {
  auto& lines = state().lines;
  auto entry = isEntire ? lines.begin() : lines.lower_bound({lineOf(address), 0});
  while (entry != lines.end() && (isEntire || entry->first.first == lineOf(address))) {
    const bool isOwn = entry->first.second == core.block;
    if (isOwn && !entry->second.wasWritten) {
      entry = lines.erase(entry);
      continue;
    }
    if (isOwn) entry->second = {.wasWritten = true};
    ++entry;
  }
}

}  // namespace ascend_model::sharing
