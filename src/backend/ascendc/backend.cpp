#include "backend/ascendc/backend.h"

#include "api/problems.h"
#include "api/program.h"
#include "backend/ascendc/port.h"
#include "backend/ascendc/target.h"
#include "backend/ascendc/tiling.h"
#include "backend/device/driver.h"
#include "support/environment.h"

namespace rewarp::ascendc {
namespace {

constexpr std::string_view kName = "ascendc";
constexpr std::string_view kOptions[] = {"npu-arch", "npu-target", "npu-mode", "npu-tiling"};

Ported portFor(const ir::Program& program, const Launch& given, const Target& target, bool optimize) {
  const Porter port = [&](const ir::Program& kernel, const Case& launch) {
    Operator op = portKernel(kernel, launch, target.architecture, optimize);
    if (op.kernels.empty()) return op;
    const runtime::Parameters limits = target.limits ? *target.limits : keptLimits(op);
    applyLimits(op, limits, kernel.kernels[0], launch);
    if (!limits.empty()) op.summary += ", with " + printLimits(limits) + (target.limits ? "" : " from `rewarp tune`");
    return op;
  };
  return {program, given, port, target.architecture == kSimtArchitecture};
}

Capabilities capabilitiesOfChips() { return {.hasAddresses = false, .mathsUlps = 16}; }

class AscendKernel final : public device::Kernel {
 public:
  AscendKernel(std::shared_ptr<const ir::Program> program, Target target, bool optimize)
      : program_(std::move(program)), target_(std::move(target)), optimize_(optimize) {}

  void prepare(const Launch& /*launch*/) override {}

  void run(const Launch& launch) override {
    portFor(*program_, launch, target_, optimize_).run(launch, [&](const Operator& op, Case& held) {
      target_.run(op, held);
    });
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
  std::optional<machine::MachineShape> shape() const override { return machine::ascendShape(target_.architecture); }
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
  RecordingExecutable(Program program, Recorder recorder, Porter port, bool optimize)
      : program_(std::move(program)), recorder_(std::move(recorder)), port_(std::move(port)), optimize_(optimize) {}

  Result<> run(const Launch& launch) override {
    return api::guard([&] {
      BackendOptions options = optionsOfEnvironment();
      options["npu-target"] = "local_cpu";
      const ir::Program& program = api::irOf(program_);
      Ported ported =
          port_ ? Ported(program, launch, port_) : portFor(program, launch, Target::choose(options), optimize_);
      recorder_(std::move(ported.op), std::move(ported.launch));
    });
  }

 private:
  const Program program_;
  const Recorder recorder_;
  const Porter port_;
  const bool optimize_;
};

class RecordingBackend final : public Backend {
 public:
  RecordingBackend(Recorder recorder, Porter port) : recorder_(std::move(recorder)), port_(std::move(port)) {}

  std::string name() const override { return std::string(kName); }
  Result<std::string> device() const override { return std::string("nothing"); }
  Capabilities capabilities() const override { return capabilitiesOfChips(); }
  Result<std::unique_ptr<Executable>> compile(const Program& program, bool optimize) override {
    return std::unique_ptr<Executable>(std::make_unique<RecordingExecutable>(program, recorder_, port_, optimize));
  }
  Result<std::unique_ptr<DeviceMemory>> allocate(uint64_t size) override {
    return std::unique_ptr<DeviceMemory>(std::make_unique<HeldMemory>(size));
  }

 private:
  const Recorder recorder_;
  const Porter port_;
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

std::shared_ptr<Backend> createRecorder(Recorder recorder, Porter port) {
  return std::make_shared<RecordingBackend>(std::move(recorder), std::move(port));
}

void checkOptions() { Target::choose(optionsOfEnvironment()); }

std::filesystem::path buildProgram(const Operator& op, const std::filesystem::path& folder) {
  return Target::choose(optionsOfEnvironment()).build(op, folder);
}

bool runsOnNpu() { return Target::choose(optionsOfEnvironment()).mode == "npu"; }

}  // namespace rewarp::ascendc
