#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/calls.h"

namespace ascend_model {

inline constexpr int kPipes = PIPE_ALL;

/// For each pipe, the number of an instruction on it. They count from 1.
using Stamps = std::array<uint32_t, kPipes>;

/// The latest instructions that have read and written a piece of memory.
struct Uses {
  Stamps reads{};
  Stamps writes{};
};

enum class Access : uint8_t { Read, Write };

/// What is known to be over on each pipe of a core, and the flags that pass that on. The model runs instructions in
/// the order of the program; this tells whether the chip must as well.
class Pipes {
 public:
  /// Starts an instruction. The compiler orders an `isAutomatic` one, on the scalar pipe, with all others.
  void issue(pipe_t pipe, bool isAutomatic = false);
  /// Traps if the current instruction can overtake an earlier use that it depends on.
  void check(const Uses& uses, Access access, const char* memory);
  void record(Uses& uses, Access access) const;
  bool isScalar() const { return pipe_ == PIPE_S; }

  void barrier(pipe_t pipe);
  void pass(pipe_t from, pipe_t to);
  void set(AscendC::HardEvent event, int id);
  void wait(AscendC::HardEvent event, int id);

  /// The lowest id that nobody holds.
  int fetch(AscendC::HardEvent event, bool keeps);
  void release(AscendC::HardEvent event, int id);
  /// Traps on an id that the kernel may not use by itself.
  void requireUsable(AscendC::HardEvent event, int id) const;

  /// At a kernel's end, when no flag may be left set.
  void finish();

 private:
  static constexpr int kEventIds = 8;

  struct Flag {
    std::optional<Stamps> passes;
    Site site;
    bool isHeld = false;
    bool wasFetched = false;
  };

  Stamps knownAfter(pipe_t pipe) const;
  void order(int earlier, uint32_t stamp, const char* verb, const char* memory);
  Flag& flag(AscendC::HardEvent event, int id) { return flags_[static_cast<int>(event)][id]; }

  pipe_t pipe_ = PIPE_S;
  bool isAutomatic_ = false;
  Stamps issued_{};
  std::array<Stamps, kPipes> known_{};
  /// Of the instructions since the last barrier of all pipes.
  std::array<std::vector<Site>, kPipes> sites_;
  std::array<std::array<Flag, kEventIds>, 8 * kPipes> flags_;
};

}  // namespace ascend_model
