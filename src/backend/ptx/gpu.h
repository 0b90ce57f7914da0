#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>

#include "backend/device/driver.h"
#include "backend/ptx/select/architecture.h"
#include "support/dim3.h"

namespace rewarp::nvptx {

/// One launch of an entry.
struct Dispatch {
  std::string entry;
  Dim3 grid;
  Dim3 block;
  uint32_t sharedBytes = 0;
  /// The address of each parameter's bytes.
  std::span<const void* const> arguments;
  bool isCooperative = false;
  /// The model alone uses these.
  std::optional<std::chrono::duration<double>> timeout;
  std::function<void(const Diagnostic&)> warn;
};

/// Loaded PTX. Any number of threads may use one.
class Module {
 public:
  virtual ~Module() = default;

  /// Returns when the kernel has ended.
  virtual void launch(const Dispatch& dispatch) = 0;
};

/// What runs PTX: an NVIDIA GPU, or the model of one. Its memory and its modules must not outlive it.
class Gpu {
 public:
  struct Properties {
    std::string name;
    uint32_t capability = 0;  ///< As Architecture::number.
    uint32_t sharedBytes = 0;
    std::optional<machine::MachineShape> shape;  ///< None for the model.
  };

  virtual ~Gpu() = default;

  virtual const Properties& properties() const = 0;
  virtual std::unique_ptr<device::Memory> allocate(uint64_t size) = 0;
  virtual std::unique_ptr<Module> load(const std::string& ptx) = 0;
};

/// These go through libcuda.so.1. The list is never empty: with no driver or no GPU, it throws.
std::vector<device::Listing> listGpus();
std::unique_ptr<Gpu> openGpu(size_t index);

/// Reads PTX back into a Program and interprets that, with the interpreter's checks. It shows what the text means,
/// and nothing of a GPU's speed, scheduling or approximations.
std::unique_ptr<Gpu> createModel(const Architecture& architecture);

}  // namespace rewarp::nvptx
