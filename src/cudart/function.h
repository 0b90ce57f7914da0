#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "cudart/work.h"
#include "runtime/backend.h"
#include "runtime/tally.h"

namespace rewarp::cudart {

class Module;

/// A kernel that host code has asked for. Every launch of the runtime goes through `run`.
class Function {
 public:
  /// `program` has that kernel alone. Throws an Unsupported Error if the back end cannot run it.
  Function(Module& module, ir::Program program);

  const ir::Kernel& kernel() const { return program_->kernels.front(); }
  /// Whether a thread may poll memory, which the host or another kernel may have yet to write.
  bool mayWait() const { return mayWait_; }
  /// Where each parameter lies in KernelLaunch::arguments.
  std::span<const size_t> offsets() const { return offsets_; }

  cudaFuncAttributes attributes() const;
  void setAttribute(cudaFuncAttribute attribute, int value);
  void resetAttributes();

  /// Fails as a GPU refuses a launch.
  void validate(Dim3 grid, Dim3 block, size_t sharedBytes) const;
  std::vector<std::byte> pack(void* const* arguments) const;
  void run(const KernelLaunch& launch);

 private:
  size_t sizeOfParameter(size_t index) const;
  void dispatch(const runtime::Launch& launch);

  Module& module_;
  const std::shared_ptr<const ir::Program> program_;
  const std::unique_ptr<runtime::Pipeline> pipeline_;
  const bool mayWait_;
  std::vector<size_t> offsets_;
  size_t argumentBytes_ = 0;
  cudaFuncAttributes fixed_{};
  std::atomic<int> maxDynamicShared_ = 0;
  std::atomic<int> carveout_ = 0;
  std::optional<runtime::Tally> tally_;
  std::atomic<bool> wasSaved_ = false;
};

}  // namespace rewarp::cudart
