#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

#include "backend/cpu/abi.h"
#include "support/aligned_bytes.h"

namespace rewarp::cpu {

/// Splits a launch at its grid barriers. In a phase, each block runs until it ends or reaches one, on any thread.
/// A block that stops there keeps the scratch that it ran in, which holds all its state.
class Phases {
 public:
  Phases(const abi::KernelInfo& info, uint64_t blocks);

  /// Has `enter` run the block's part of this phase, if it has one. A block starts in `spare`, and may take it away.
  void run(uint64_t block, AlignedBytes& spare, const std::function<void(std::byte* scratch)>& enter);

  /// For when every thread has stopped. Returns whether any block waits for another phase.
  bool advance();

 private:
  const uint64_t resumeOffset_;
  std::vector<AlignedBytes> kept_;  ///< By block.
  bool isFirst_ = true;
  std::atomic<bool> anyWaits_ = false;
};

}  // namespace rewarp::cpu
