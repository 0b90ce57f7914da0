#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>

#include "backend/cpu/alarm.h"
#include "runtime/parameters.h"
#include "support/aligned_bytes.h"
#include "support/diagnostic.h"

namespace rewarp::substitute {

/// What all the tiles of a launch share. The sizes are machine::CpuParameters's, or tuned ones.
struct Job {
  std::optional<cpu::Deadline> deadline;
  int64_t tileEdge;
  int64_t panelDepth;
  int64_t queryTile;
};

Job jobFor(const runtime::Parameters& parameters, std::optional<cpu::Deadline> deadline);
runtime::Tunable tileEdgeTunable();
runtime::Tunable panelDepthTunable();
runtime::Tunable queryTileTunable();

/// What one thread keeps from tile to tile.
class Worker {
 public:
  enum class Buffer : uint8_t { Left, Right, Sums, Scores, Weights, Totals, Panels };

  explicit Worker(const Job& job) : job_(job) {}

  const Job& job() const { return job_; }

  /// The contents last until the next request for that buffer.
  template <typename T>
  T* scratch(Buffer buffer, int64_t count) {
    AlignedBytes& bytes = buffers_[static_cast<size_t>(buffer)];
    if (bytes.size() < count * sizeof(T)) bytes = AlignedBytes(count * sizeof(T), kCacheLine);
    return reinterpret_cast<T*>(bytes.data());
  }

  /// Work that finds this true may stop where it is, as the launch fails.
  bool isLate() const { return job_.deadline && std::chrono::steady_clock::now() > *job_.deadline; }

 private:
  static constexpr size_t kCacheLine = 64;

  Job job_;
  std::array<AlignedBytes, 7> buffers_;
};

/// How many threads are worth waking for that many multiply-adds.
uint32_t threadsFor(double products);

/// Does each tile once, on the kernels' own workers and in their floating-point mode, until the deadline. Throws a
/// KernelFault Error where a kernel's wild access would.
void forEachTile(int64_t tiles, uint32_t threads, const Job& job, const std::function<void(Worker&, int64_t)>& work);

}  // namespace rewarp::substitute
