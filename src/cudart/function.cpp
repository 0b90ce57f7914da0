#include "cudart/function.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory_resource>

#include "analysis/waiting.h"
#include "backend/cpu/wild_access.h"
#include "cudart/device.h"
#include "cudart/first_launch.h"
#include "cudart/module.h"
#include "cudart/output.h"
#include "cudart/reachable.h"
#include "cudart/settings.h"
#include "cudart/status.h"
#include "support/rounding.h"

namespace rewarp::cudart {
namespace {

constexpr size_t kArgumentAlignment = 128;

uint64_t bytesIn(const ir::Kernel& kernel, ir::Variable::Space space) {
  uint64_t bytes = 0;
  for (const ir::Variable& variable : kernel.variables) bytes += variable.space == space ? variable.size : 0;
  return bytes;
}

bool fits(Dim3 extents, const int (&limits)[3]) {
  const auto within = [&](int axis) {
    return extents[axis] != 0 && extents[axis] <= static_cast<uint32_t>(limits[axis]);
  };
  return within(0) && within(1) && within(2);
}

std::string spell(Dim3 extents) {
  if (extents.y == 1 && extents.z == 1) return std::to_string(extents.x);
  return fmt::format("({}, {}, {})", extents.x, extents.y, extents.z);
}

}  // namespace

Function::Function(Module& module, ir::Program program)
    : module_(module),
      program_(std::make_shared<const ir::Program>(std::move(program))),
      pipeline_(settings().backend->createPipeline(program_, 0, settings().options)),
      mayWait_(!analysis::findWaitingLoops(kernel()).empty()) {
  for (size_t i = 0; i < kernel().parameters.size(); ++i) {
    // A type's alignment divides its size.
    const size_t size = sizeOfParameter(i);
    const size_t alignment = std::min(size & -size, kArgumentAlignment);
    argumentBytes_ = offsets_.emplace_back(roundUp(argumentBytes_, alignment)) + size;
  }
  fixed_.sharedSizeBytes = bytesIn(kernel(), ir::Variable::Space::Shared);
  fixed_.localSizeBytes = bytesIn(kernel(), ir::Variable::Space::Local);
  for (const ir::Global& global : program_->globals) {
    if (global.space == ir::Global::Space::Constant) fixed_.constSizeBytes += global.size;
  }
  const cudaDeviceProp& device = deviceProperties();
  fixed_.maxThreadsPerBlock = device.maxThreadsPerBlock;
  if (kernel().maxThreads != 0)
    fixed_.maxThreadsPerBlock = std::min<int>(kernel().maxThreads, device.maxThreadsPerBlock);
  // The most with which registers never limit occupancy.
  fixed_.numRegs = device.regsPerMultiprocessor / device.maxThreadsPerMultiProcessor;
  fixed_.ptxVersion = fixed_.binaryVersion = 10 * device.major + device.minor;
  resetAttributes();
  if (const std::filesystem::path& notes = settings().notes; std::filesystem::is_directory(notes)) {
    tally_.emplace(notes, runtime::KernelUse{kernel().name, kernel().symbol, program_->resolve(kernel().location),
                                             std::string(settings().backend->name())});
  }
}

size_t Function::sizeOfParameter(size_t index) const {
  const ir::Parameter& parameter = kernel().parameters[index];
  return parameter.aggregateSize != 0 ? parameter.aggregateSize : ir::sizeOf(kernel().typeOf(parameter.value));
}

cudaFuncAttributes Function::attributes() const {
  cudaFuncAttributes attributes = fixed_;
  attributes.maxDynamicSharedSizeBytes = maxDynamicShared_;
  attributes.preferredShmemCarveout = carveout_;
  return attributes;
}

void Function::setAttribute(cudaFuncAttribute attribute, int value) {
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    require(value >= 0 && fixed_.sharedSizeBytes + value <= deviceProperties().sharedMemPerBlockOptin);
    maxDynamicShared_ = value;
  } else {
    require(attribute == cudaFuncAttributePreferredSharedMemoryCarveout && value >= cudaSharedmemCarveoutDefault &&
            value <= cudaSharedmemCarveoutMaxShared);
    carveout_ = value;
  }
}

void Function::resetAttributes() {
  const size_t limit = deviceProperties().sharedMemPerBlock;
  maxDynamicShared_ = limit - std::min(fixed_.sharedSizeBytes, limit);
  carveout_ = cudaSharedmemCarveoutDefault;
}

void Function::validate(Dim3 grid, Dim3 block, size_t sharedBytes) const {
  const auto expect = [&](bool condition, cudaError_t status, const char* reason) {
    if (condition) return;
    if (isChecking()) {
      warn({.severity = Severity::Warning,
            .code = "invalid_launch",
            .message = fmt::format("{}<<<{}, {}, {}>>> does not run: {}", kernel().name, spell(grid), spell(block),
                                   sharedBytes, reason),
            .location = program_->resolve(kernel().location)});
    }
    fail(status);
  };
  const cudaDeviceProp& device = deviceProperties();
  expect(fits(grid, device.maxGridSize), cudaErrorInvalidConfiguration, "the grid is empty or too large");
  expect(fits(block, device.maxThreadsDim) && block.count() <= static_cast<uint64_t>(device.maxThreadsPerBlock),
         cudaErrorInvalidConfiguration, "the block is empty or too large");
  expect(block.count() <= static_cast<uint64_t>(fixed_.maxThreadsPerBlock), cudaErrorInvalidValue,
         "the block exceeds the kernel's __launch_bounds__");
  expect(sharedBytes <= static_cast<size_t>(maxDynamicShared_), cudaErrorInvalidValue,
         "the shared memory exceeds the kernel's cudaFuncAttributeMaxDynamicSharedMemorySize");
}

std::vector<std::byte> Function::pack(void* const* arguments) const {
  std::vector<std::byte> packed(argumentBytes_);
  for (size_t i = 0; i < offsets_.size(); ++i) {
    require(arguments != nullptr && arguments[i] != nullptr);
    std::memcpy(&packed[offsets_[i]], arguments[i], sizeOfParameter(i));
  }
  return packed;
}

void Function::dispatch(const runtime::Launch& launch) {
  if (!tally_) return pipeline_->run(launch);
  const runtime::Artifact artifact = pipeline_->prepare(launch);
  const bool saves = !settings().savedLaunches.empty() && !wasSaved_.exchange(true);
  const std::optional<port::SavedLaunch> saved = saves ? saveFirstLaunch(*program_, launch) : std::nullopt;
  const auto start = std::chrono::steady_clock::now();
  pipeline_->run(launch);
  tally_->add(std::chrono::steady_clock::now() - start, artifact.substitution);
  if (saved) saved->addResults();
}

void Function::run(const KernelLaunch& launch) {
  std::array<std::byte, 2048> stack;
  std::pmr::monotonic_buffer_resource arena(stack.data(), stack.size());
  auto* aligned = static_cast<std::byte*>(arena.allocate(argumentBytes_ + 1, kArgumentAlignment));
  std::ranges::copy(launch.arguments, aligned);
  std::pmr::vector<const void*> arguments(offsets_.size(), &arena);
  std::ranges::transform(offsets_, arguments.begin(), [&](size_t offset) { return aligned + offset; });

  cpu::surviveWildAccesses();
  const Reachable reachable(kernel(), arguments, arena);
  const std::shared_ptr<runtime::Heap> heap = deviceHeap();
  try {
    dispatch({.grid = launch.grid,
              .block = launch.block,
              .dynamicSharedBytes = launch.sharedBytes,
              .arguments = arguments,
              .buffers = reachable.buffers(),
              .globals = module_.globals(),
              .print = bufferOutput,
              .warn = warn,
              .heap = heap.get()});
  } catch (const Error& error) {
    std::vector<Diagnostic> diagnostics = error.diagnostics();
    diagnostics.front().message +=
        fmt::format(", in {}<<<{}, {}>>>", kernel().name, spell(launch.grid), spell(launch.block));
    throw Error(error.failure(), std::move(diagnostics));
  }
}

}  // namespace rewarp::cudart
