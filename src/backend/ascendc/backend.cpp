#include "backend/ascendc/backend.h"

#include <algorithm>
#include <cstring>

#include "api/problems.h"
#include "api/program.h"
#include "backend/ascendc/port.h"
#include "backend/ascendc/target.h"
#include "backend/device/driver.h"
#include "support/environment.h"

namespace rewarp::ascendc {
namespace {

constexpr std::string_view kName = "ascendc";
constexpr std::string_view kOptions[] = {"npu-arch", "npu-target", "npu-mode"};

/// Another process runs each launch, so between launches the bytes are here.
struct HeldMemory final : device::Memory {
  explicit HeldMemory(uint64_t size) : bytes(size, '\0') {}

  uint64_t address() const override { return 0; }
  void write(uint64_t offset, std::span<const std::byte> from) override {
    std::memcpy(&bytes[offset], from.data(), from.size());
  }
  void read(uint64_t offset, std::span<std::byte> to) override { std::memcpy(to.data(), &bytes[offset], to.size()); }

  std::string bytes;
};

/// A launch as a case, and the operator for it.
struct Ported {
  Ported(const ir::Program& program, const Launch& given, std::string_view architecture, bool optimize)
      : launch{.grid = {given.grid.x, given.grid.y, given.grid.z},
               .block = {given.block.x, given.block.y, given.block.z},
               .sharedBytes = given.sharedBytes} {
    for (const Binding& binding : given.arguments) add(binding);
    if (architecture == kSimtArchitecture) {
      for (const Binding& binding : given.globals) add(binding);
    }
    op = portKernel(program, launch, architecture, optimize);
    for (const HeldMemory* memory : memories) launch.memories.push_back(memory->bytes);
  }

  void add(const Binding& binding) {
    Case::Argument& argument = launch.arguments.emplace_back();
    if (binding.memory == nullptr) {
      if (binding.host != nullptr) argument.bytes.assign(reinterpret_cast<const char*>(binding.host), binding.size);
      return;
    }
    auto* memory = static_cast<HeldMemory*>(binding.memory);
    const size_t index = std::ranges::find(memories, memory) - memories.begin();
    if (index == memories.size()) memories.push_back(memory);
    argument = {index, binding.offset, binding.size};
  }

  Case launch;
  std::vector<HeldMemory*> memories;
  Operator op;
};

Capabilities capabilitiesOfChips() { return {.hasAddresses = false, .mathsUlps = 16}; }

class AscendKernel final : public device::Kernel {
 public:
  AscendKernel(std::shared_ptr<const ir::Program> program, Target target, bool optimize)
      : program_(std::move(program)), target_(std::move(target)), optimize_(optimize) {}

  void prepare(const Launch& /*launch*/) override {}

  void run(const Launch& launch) override {
    Ported ported(*program_, launch, target_.architecture, optimize_);
    for (const Diagnostic& caveat : ported.op.caveats) {
      if (launch.warn) launch.warn(api::toProblem(caveat, Failure::Unsupported));
    }
    target_.run(ported.op, ported.launch);
    for (size_t i = 0; i < ported.memories.size(); ++i)
      ported.memories[i]->bytes = std::move(ported.launch.memories[i]);
  }

 private:
  const std::shared_ptr<const ir::Program> program_;
  const Target target_;
  const bool optimize_;
};

class AscendDevice final : public device::Device {
 public:
  explicit AscendDevice(Target target) : target_(std::move(target)) {}

  std::string description() const override { return target_.describe(); }
  Capabilities capabilities() const override { return capabilitiesOfChips(); }
  std::unique_ptr<device::Kernel> compile(std::shared_ptr<const ir::Program> program, bool optimize) override {
    return std::make_unique<AscendKernel>(std::move(program), target_, optimize);
  }
  std::unique_ptr<device::Memory> allocate(uint64_t size) override { return std::make_unique<HeldMemory>(size); }

 private:
  const Target target_;
};

BackendOptions optionsOfEnvironment() {
  BackendOptions options;
  for (const std::string_view option : kOptions) {
    if (const auto value = environmentVariable(device::variableOf(option).c_str())) options.emplace(option, *value);
  }
  return options;
}

class RecordingExecutable final : public Executable {
 public:
  RecordingExecutable(Program program, Recorder recorder, bool optimize)
      : program_(std::move(program)), recorder_(std::move(recorder)), optimize_(optimize) {}

  Result<> run(const Launch& launch) override {
    return api::guard([&] {
      BackendOptions options = optionsOfEnvironment();
      options["npu-target"] = "local_cpu";
      Ported ported(api::irOf(program_), launch, Target::choose(options).architecture, optimize_);
      recorder_(std::move(ported.op), std::move(ported.launch));
    });
  }

 private:
  const Program program_;
  const Recorder recorder_;
  const bool optimize_;
};

class RecordingBackend final : public Backend {
 public:
  explicit RecordingBackend(Recorder recorder) : recorder_(std::move(recorder)) {}

  std::string name() const override { return std::string(kName); }
  Result<std::string> device() const override { return std::string("nothing"); }
  Capabilities capabilities() const override { return capabilitiesOfChips(); }
  Result<std::unique_ptr<Executable>> compile(const Program& program, bool optimize) override {
    return std::unique_ptr<Executable>(std::make_unique<RecordingExecutable>(program, recorder_, optimize));
  }
  Result<std::unique_ptr<DeviceMemory>> allocate(uint64_t size) override {
    return std::unique_ptr<DeviceMemory>(std::make_unique<HeldMemory>(size));
  }

 private:
  const Recorder recorder_;
};

}  // namespace

std::shared_ptr<Backend> createBackend() {
  // No listing is a GPU, so `auto` leaves the back end out: every launch here starts a process.
  return device::createBackend({.backend = kName,
                                .options = {std::begin(kOptions), std::end(kOptions)},
                                .list =
                                    [](const BackendOptions& options) {
                                      return std::vector<device::Listing>{{Target::choose(options).describe()}};
                                    },
                                .open = [](size_t, const BackendOptions& options) -> std::unique_ptr<device::Device> {
                                  return std::make_unique<AscendDevice>(Target::choose(options));
                                }});
}

std::shared_ptr<Backend> createRecorder(Recorder recorder) {
  return std::make_shared<RecordingBackend>(std::move(recorder));
}

void checkOptions() { Target::choose(optionsOfEnvironment()); }

bool runsOnNpu() { return Target::choose(optionsOfEnvironment()).mode == "npu"; }

}  // namespace rewarp::ascendc
