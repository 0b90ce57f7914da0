#pragma once

#include <map>
#include <mutex>

#include "backend/device/driver.h"
#include "backend/portable/shader.h"
#include "rewarp/compiler.h"

namespace rewarp::portable {

/// The value of one Input.
struct Operand {
  uint64_t bits = 0;               ///< For a pointer into `memory`, its address plus the offset.
  DeviceMemory* memory = nullptr;  ///< Null too for the host's memory.
};

/// A Shader that the driver has compiled. Any number of threads may use one.
class Pipeline {
 public:
  virtual ~Pipeline() = default;

  /// Returns when the blocks have ended.
  virtual void dispatch(Dim3 grid, std::span<const Operand> operands) = 0;
};

/// The contents of the Arguments array.
std::vector<uint64_t> packArguments(std::span<const Operand> operands);

/// A device that runs Shaders.
class Device : public device::Device {
 public:
  Capabilities capabilities() const override;
  std::optional<machine::MachineShape> shape() const final { return shape_; }
  std::unique_ptr<device::Kernel> compile(std::shared_ptr<const ir::Program> program, bool optimize) final;

  virtual std::unique_ptr<Pipeline> build(Shader shader) = 0;

 protected:
  /// Takes the limits of a block from what the driver tells, and assumes what it does not.
  void adopt(machine::MachineShape shape);

  /// A subclass's constructor fills it in and then calls `adopt`. Whether `fma` is fused is found by trying.
  Target target_;

 private:
  bool fuses(ir::Type type);

  machine::MachineShape shape_;
  std::mutex probing_;
  std::map<ir::Type, bool> fuses_;
};

/// For `emit`, which has no device. Without a shape, the target stays as it is.
Target limitedTo(Target target, const machine::MachineShape* shape);

/// For `emit`, which has no launch.
Variant variantOf(const EmitOptions& options);

}  // namespace rewarp::portable
