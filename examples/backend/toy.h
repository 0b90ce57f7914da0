#pragma once

#include <rewarp/backend.h>

#include <atomic>

namespace toy {

/// A small imaginary device with memory of its own, which runs one thread after another.
class Backend : public rewarp::Backend {
 public:
  std::string name() const override { return "toy"; }
  rewarp::Result<std::string> device() const override { return std::string("a simulated device"); }
  rewarp::Capabilities capabilities() const override;
  rewarp::Result<std::unique_ptr<rewarp::Executable>> compile(const rewarp::Program& program, bool optimize) override;
  rewarp::Result<std::unique_ptr<rewarp::DeviceMemory>> allocate(uint64_t size) override;

 private:
  std::atomic<uint64_t> nextAddress_ = uint64_t{1} << 32;
};

}  // namespace toy
