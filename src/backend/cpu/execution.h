#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <span>

#include "backend/cpu/abi.h"
#include "backend/cpu/alarm.h"
#include "backend/cpu/phases.h"
#include "ir/program.h"
#include "runtime/heap.h"
#include "runtime/launch.h"

namespace rewarp::cpu {

/// A compiled kernel.
struct Code {
  abi::Entry* entry = nullptr;
  abi::KernelInfo info{};
  uint32_t merged = 1;  ///< See Variant.
  /// A worker takes the blocks that are left divided by this; 0 for the derived number.
  uint32_t chunkDivisor = 0;
};

/// What the threads of one launch share, whatever the order in which they take its blocks.
class Execution {
 public:
  struct Blocks {
    uint64_t first = 0;
    uint64_t count = 0;
  };

  /// Where one thread gets its blocks.
  class Source {
   public:
    /// Called when the blocks before have finished. None ends this thread's part.
    virtual Blocks next() = 0;
    /// Called again and again while the running block waits.
    virtual void backOff() {}

   protected:
    ~Source() = default;
  };

  /// `globals` has the address of each of the launch's.
  Execution(const Code& code, const ir::Program& program, const ir::Kernel& kernel, const runtime::Launch& launch,
            std::span<std::byte* const> globals)
      : code_(code),
        program_(program),
        kernel_(kernel),
        launch_(launch),
        globals_(globals),
        phases_(code.info, blockCount()),
        deadline_(deadlineAfter(launch.timeout)) {}

  uint64_t blockCount() const { return launch_.grid.count() / code_.merged; }
  uint32_t chunkDivisor() const { return code_.chunkDivisor; }
  const abi::KernelInfo& info() const { return code_.info; }

  /// Runs blocks on this thread until `source` has no more, or the launch fails.
  void work(Source& source) noexcept;
  /// For when every thread has stopped. Returns whether blocks wait at a grid barrier; the grid must then run again.
  bool startNextPhase() { return phases_.advance() && !failed(); }

  /// Only the first failure is kept. A fault without a location gets the kernel's.
  void fail(Diagnostic fault);
  bool failed() const { return failed_.load(std::memory_order_relaxed); }
  /// For when every thread has stopped.
  void throwIfFailed() const;

 private:
  struct Context;

  void run(const Context& context, Blocks blocks, AlignedBytes& scratch);
  /// Fails the launch if `code` touches memory that is not there, or runs out of time.
  void guard(const Context& context, const std::function<void()>& code);
  void fail(std::exception_ptr failure);
  void print(const char* format, const std::byte* arguments);
  void trap(const char* text, ir::Location location);
  runtime::Heap& heap() { return launch_.heap != nullptr ? *launch_.heap : ownHeap_; }
  void free(std::byte* address, ir::Location location);

  const Code& code_;
  const ir::Program& program_;
  const ir::Kernel& kernel_;
  const runtime::Launch& launch_;
  std::span<std::byte* const> globals_;
  runtime::Heap ownHeap_;
  Phases phases_;
  const std::optional<Deadline> deadline_;
  std::mutex printing_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace rewarp::cpu
