#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ir/program.h"
#include "machine/shape.h"
#include "rewarp/backend.h"
#include "runtime/backend.h"

/// What the back ends that go through a driver have in common. Everything here fails by throwing an Error.
namespace rewarp::device {

class Memory : public DeviceMemory {
 public:
  virtual void write(uint64_t offset, std::span<const std::byte> bytes) = 0;
  virtual void read(uint64_t offset, std::span<std::byte> bytes) = 0;

  Result<> upload(uint64_t offset, std::span<const std::byte> bytes) final;
  Result<> download(uint64_t offset, std::span<std::byte> bytes) final;
};

/// Any number of threads may use one.
class Kernel {
 public:
  virtual ~Kernel() = default;

  /// Compiles whatever `launch` needs. `run` does so too.
  virtual void prepare(const Launch& launch) = 0;
  virtual void run(const Launch& launch) = 0;
  /// What took the kernel's place in the latest launch, or why nothing did. None where nothing could.
  virtual std::optional<runtime::Substitution> substitution() const { return std::nullopt; }
};

/// It lasts as long as the process, because drivers do not expect calls while the process exits.
class Device {
 public:
  virtual ~Device() = default;

  /// Becomes a report's `executed_on`.
  virtual std::string description() const = 0;
  virtual Capabilities capabilities() const = 0;
  /// None for what only stands in for a machine.
  virtual std::optional<machine::MachineShape> shape() const { return std::nullopt; }
  /// `program` has one kernel, within the capabilities.
  virtual std::unique_ptr<Kernel> compile(std::shared_ptr<const ir::Program> program, bool optimize) = 0;
  /// The same, but a proved equivalent may run in the kernel's place.
  virtual std::unique_ptr<Kernel> compileSubstituting(std::shared_ptr<const ir::Program> program, bool optimize) {
    return compile(std::move(program), optimize);
  }
  virtual std::unique_ptr<Memory> allocate(uint64_t size) = 0;
};

struct Listing {
  std::string name;
  bool isGpu = false;  ///< As against software that runs on the processor.
};

/// One API's way to its devices.
struct Driver {
  std::string_view backend;
  /// Those that it has beside "device". The functions get each that is set, by the caller or in the environment.
  std::vector<std::string_view> options;
  /// Loads the driver. The list is never empty: with no device, this throws, and says how to get one.
  std::vector<Listing> (*list)(const BackendOptions& options);
  /// Takes an index into that list.
  std::unique_ptr<Device> (*open)(size_t index, const BackendOptions& options);
  /// For one that costs too much to be asked whether it is there: "auto" then leaves it out.
  bool isOnlyByName = false;
};

/// Nothing is loaded until the back end is asked about its device.
std::shared_ptr<Backend> createBackend(Driver driver);

/// False if the back end has no driver.
bool isOnlyByName(const Backend& backend);

/// Opens the back end's device. None if the back end has no driver, or the device no shape.
std::optional<machine::MachineShape> shapeOf(const Backend& backend);

/// "ptx-device" is $REWARP_PTX_DEVICE.
std::string variableOf(std::string_view option);

/// The option "device" is a number in `devices`, part of a name, or "gpu" for the first that is one. Without it, the
/// first GPU is taken, or else the first device.
size_t chooseDevice(std::span<const Listing> devices, std::string_view choice);

}  // namespace rewarp::device
