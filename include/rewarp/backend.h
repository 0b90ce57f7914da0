#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rewarp/capabilities.h"
#include "rewarp/program.h"

/// What a back end implements. Any thread may call any of it, and a copy may run while a kernel uses other memory.
namespace rewarp {

/// One allocation on a device, aligned to 256 bytes. rewarp keeps every copy within it.
class REWARP_API DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;

  /// As kernels see it; 0 on a device whose memory has no addresses.
  virtual uint64_t address() const = 0;
  virtual Result<> upload(uint64_t offset, std::span<const std::byte> bytes) = 0;
  virtual Result<> download(uint64_t offset, std::span<std::byte> bytes) = 0;
};

/// The bytes of an argument or a global. For a null pointer, it is empty.
struct Binding {
  std::byte* host = nullptr;       ///< For a scalar or a struct, and for everything where kernels use host memory.
  DeviceMemory* memory = nullptr;  ///< Otherwise. Arrays that overlap share one.
  uint64_t offset = 0;             ///< In `memory`. A CUDA program's kernel may also use what lies before it.
  uint64_t size = 0;
};

/// It has been checked against the kernel and the capabilities.
struct Launch {
  Extent grid;
  Extent block;
  uint32_t sharedBytes = 0;
  std::span<const Binding> arguments;
  std::span<const Binding> globals;
  std::optional<std::chrono::duration<double>> timeout;
  bool maySpeculate = true;
  std::function<void(std::string_view)> print;  ///< Empty for standard output.
  std::function<void(Problem)> warn;
};

/// A compiled kernel.
class REWARP_API Executable {
 public:
  struct Prepared {
    bool isSpeculative = false;
    std::string substitution{};  ///< See Report.
  };

  virtual ~Executable() = default;

  /// Comes before each `run`, for whatever work should not count as the kernel's.
  virtual Result<Prepared> prepare(const Launch& /*launch*/) { return {}; }
  /// Returns when the kernel has ended.
  virtual Result<> run(const Launch& launch) = 0;
};

/// Named as the command's flags are: {"device", "1"} is `--device 1`. One that is left out comes from the environment,
/// as $REWARP_DEVICE. docs/gpu.md lists those of the built-in back ends.
using BackendOptions = std::map<std::string, std::string, std::less<>>;

class REWARP_API Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string name() const = 0;
  /// What kernels really run on, or why they cannot.
  virtual Result<std::string> device() const = 0;
  virtual Capabilities capabilities() const = 0;

  /// `program` has one kernel, within the capabilities. rewarp/view.h shows it.
  virtual Result<std::unique_ptr<Executable>> compile(const Program& program, bool optimize) = 0;
  /// Never called where kernels use host memory, nor for 0 bytes.
  virtual Result<std::unique_ptr<DeviceMemory>> allocate(uint64_t size);

  /// The devices that the option "device" picks from, by number or by name. Empty where there is no choice.
  virtual std::vector<std::string> devices() const { return {}; }
  /// Another instance, with these options in place of its own. By default there are none, and any is an error.
  virtual Result<std::shared_ptr<Backend>> configure(const BackendOptions& options) const;
};

/// For the rest of the process. Its name must be new.
REWARP_API Result<> registerBackend(const std::shared_ptr<Backend>& backend);
/// In the order of registration: the built-in ones first, and the default first of those.
REWARP_API std::vector<std::shared_ptr<Backend>> backends();
/// One that can run here. "auto" is the default one.
REWARP_API Result<std::shared_ptr<Backend>> findBackend(std::string_view name, const BackendOptions& options = {});

}  // namespace rewarp
