#include "backend/ptx/backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "backend/device/failures.h"
#include "backend/ptx/kernel.h"
#include "backend/ptx/lower.h"
#include "machine/derive.h"

namespace rewarp::nvptx {
namespace {

/// As many as one multiprocessor holds.
constexpr uint32_t kPersistentBlocksOfModel = 8;

std::string_view valueOf(const BackendOptions& options, std::string_view name) {
  const auto found = options.find(name);
  return found == options.end() ? std::string_view() : found->second;
}

/// An option that is `usual` unless it is `other`.
bool chooses(std::string_view option, std::string_view value, std::string_view usual, std::string_view other) {
  if (value.empty() || value == usual || value == other) return value == other;
  throw Error(Failure::BadInput,
              Diagnostic{.code = "bad_usage",
                         .message = fmt::format("--{} (${}) is '{}'", option, device::variableOf(option), value),
                         .suggestedFix = fmt::format("choose {} or {}", usual, other)});
}

bool asksForModel(const BackendOptions& options) {
  return chooses("ptx-device", valueOf(options, "ptx-device"), "gpu", "model");
}

/// The one that is asked for, or else the latest that the GPU runs.
const Architecture& chooseArchitecture(const Gpu::Properties& gpu, std::string_view name) {
  const Architecture* chosen = name.empty() ? &architectures().front() : &findArchitecture(name);
  for (const Architecture& known : architectures()) {
    if (name.empty() && known.number <= gpu.capability) chosen = &known;
  }
  if (chosen->number <= gpu.capability) return *chosen;
  device::unavailable(fmt::format("{} is an sm_{}, and cannot run code for {}", gpu.name, gpu.capability, chosen->name),
                      name.empty() ? "use the vulkan or the cpu back end" : "leave out --arch");
}

class PtxDevice final : public device::Device {
 public:
  PtxDevice(size_t index, const BackendOptions& options) : isModel_(asksForModel(options)) {
    const std::string_view name = valueOf(options, "arch");
    gpu_ = isModel_ ? createModel(findArchitecture(name.empty() ? kDefaultArchitecture : name)) : openGpu(index);
    settings_ = {&chooseArchitecture(gpu_->properties(), name), allowsTf32(valueOf(options, "ptx-precision")),
                 valueOf(options, "ptx-store")};
  }

  std::string description() const override {
    return fmt::format("{}, with PTX for {}", gpu_->properties().name, settings_.architecture->name);
  }

  Capabilities capabilities() const override {
    Capabilities capabilities = capabilitiesOf(*settings_.architecture);
    capabilities.maxSharedBytes = std::min(Capabilities{}.maxSharedBytes, gpu_->properties().sharedBytes);
    capabilities.hasTimeout = isModel_;
    capabilities.persistentBlocks = isModel_ ? kPersistentBlocksOfModel : machine::residentBlocks(*shape()).value;
    return capabilities;
  }

  std::optional<machine::MachineShape> shape() const override { return gpu_->properties().shape; }

  std::unique_ptr<device::Kernel> compile(std::shared_ptr<const ir::Program> program, bool optimize) override {
    return createKernel(*gpu_, settings_, std::move(program), optimize, false);
  }

  std::unique_ptr<device::Kernel> compileSubstituting(std::shared_ptr<const ir::Program> program,
                                                      bool optimize) override {
    return createKernel(*gpu_, settings_, std::move(program), optimize, true);
  }

  std::unique_ptr<device::Memory> allocate(uint64_t size) override { return gpu_->allocate(size); }

 private:
  const bool isModel_;
  std::unique_ptr<Gpu> gpu_;
  Settings settings_;
};

}  // namespace

const Architecture& architectureOf(const machine::MachineShape& shape) {
  uint32_t capability = 0;
  const std::string& name = shape.architecture;
  if (name.starts_with("sm_")) std::from_chars(name.data() + 3, name.data() + name.size(), capability);
  if (capability != 0) return chooseArchitecture({shape.deviceName, capability}, "");
  throw Error(
      Failure::BadInput,
      Diagnostic{.code = "wrong_shape",
                 .message = fmt::format("PTX needs an architecture such as sm_80, and the shape of {} has {}",
                                        shape.deviceName, name.empty() ? "none" : name),
                 .suggestedFix =
                     "give the shape of an NVIDIA GPU, from nvaccelinfo or `rewarp shape contribute --backend ptx`"});
}

Capabilities capabilitiesOf(const Architecture& architecture) {
  Capabilities capabilities{.maxSharedBytes = architecture.sharedBytes};
  for (size_t i = 0; i < std::size(ir::kOpTable); ++i) {
    const auto opcode = static_cast<ir::Opcode>(i);
    if (has(opcode, ir::Maths)) capabilities.mathsUlpsByOp.emplace(nameOf(opcode), ulpsOf(opcode));
  }
  return capabilities;
}

void checkOptions(const BackendOptions& options) {
  asksForModel(options);
  allowsTf32(valueOf(options, "ptx-precision"));
  if (const std::string_view name = valueOf(options, "arch"); !name.empty()) findArchitecture(name);
}

bool allowsTf32(std::string_view precision) { return chooses("ptx-precision", precision, "exact", "tf32"); }

std::shared_ptr<Backend> createBackend() {
  return device::createBackend(
      {.backend = "ptx",
       .options = {"ptx-device", "arch", "ptx-precision", "ptx-store"},
       .list =
           [](const BackendOptions& options) {
             return asksForModel(options) ? std::vector<device::Listing>{{"PTX model"}} : listGpus();
           },
       .open = [](size_t index, const BackendOptions& options) -> std::unique_ptr<device::Device> {
         return std::make_unique<PtxDevice>(index, options);
       }});
}

}  // namespace rewarp::nvptx
