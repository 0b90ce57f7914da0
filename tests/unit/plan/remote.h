#pragma once

#include <algorithm>

#include "rewarp/backend.h"

namespace rewarp::testing {

/// The interpreter on memory of its own, under any name.
class Remote final : public Backend {
 public:
  explicit Remote(std::string name) : name_(std::move(name)) {}

  std::string name() const override { return name_; }
  Result<std::string> device() const override { return std::string("a stand-in"); }
  Capabilities capabilities() const override { return claimed; }

  Result<std::unique_ptr<DeviceMemory>> allocate(uint64_t size) override {
    return std::unique_ptr<DeviceMemory>(std::make_unique<Memory>(size));
  }
  Result<std::unique_ptr<Executable>> compile(const Program& program, bool optimize) override {
    return std::unique_ptr<Executable>(
        std::make_unique<Code>(*(*findBackend("reference"))->compile(program, optimize)));
  }

  Capabilities claimed;

 private:
  struct Memory : DeviceMemory {
    explicit Memory(uint64_t size) : bytes(size) {}
    uint64_t address() const override { return reinterpret_cast<uintptr_t>(bytes.data()); }
    Result<> upload(uint64_t offset, std::span<const std::byte> from) override {
      std::ranges::copy(from, bytes.data() + offset);
      return {};
    }
    Result<> download(uint64_t offset, std::span<std::byte> to) override {
      std::copy_n(bytes.data() + offset, to.size(), to.data());
      return {};
    }
    std::vector<std::byte> bytes;
  };

  struct Code : Executable {
    explicit Code(std::unique_ptr<Executable> inner) : inner(std::move(inner)) {}
    static std::vector<Binding> onHost(std::span<const Binding> bindings) {
      std::vector<Binding> all(bindings.begin(), bindings.end());
      for (Binding& each : all) {
        if (each.memory) each.host = static_cast<Memory*>(each.memory)->bytes.data() + each.offset;
      }
      return all;
    }
    Result<> run(const Launch& given) override {
      const std::vector<Binding> arguments = onHost(given.arguments), globals = onHost(given.globals);
      Launch launch = given;
      launch.arguments = arguments;
      launch.globals = globals;
      return inner->run(launch);
    }
    std::unique_ptr<Executable> inner;
  };

  std::string name_;
};

}  // namespace rewarp::testing
