#include "backend/catalog/bridge.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "api/backends.h"
#include "api/problems.h"
#include "api/program.h"
#include "api/snapshot.h"
#include "api/staged_call.h"
#include "api/substituting.h"
#include "api/types.h"
#include "backend/catalog/pointers.h"

namespace rewarp::catalog {
namespace {

using namespace api;

constexpr size_t kPage = 4096;

/// A pointer to the end of a buffer belongs to it unless another starts there.
const runtime::Buffer* findBuffer(const runtime::Launch& launch, const std::byte* pointer) {
  const runtime::Buffer* ended = nullptr;
  for (const std::span<const runtime::Buffer> buffers : {launch.buffers, launch.globals}) {
    for (const runtime::Buffer& buffer : buffers) {
      const uint64_t offset = reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(buffer.data);
      if (offset < buffer.size) return &buffer;
      if (offset == buffer.size) ended = &buffer;
    }
  }
  return ended;
}

Report runStaged(const Pipeline::State& pipeline, CheckedCall call) {
  StagedCall staged(pipeline, std::move(call));
  staged.run();
  return staged.finish();
}

/// Stores only the bytes that the kernel has changed, as another stream may be writing the rest of a buffer.
Report runOnCopies(const Pipeline::State& pipeline, CheckedCall call) {
  const std::vector<Slot> originals = call.slots;
  std::vector<Argument> arrays;
  arrays.reserve(originals.size());
  for (const Slot& slot : originals) arrays.emplace_back(slot.array);
  const Snapshot work(arrays);
  const Snapshot before(work[arrays]);
  for (Slot& slot : call.slots) slot.array = {const_cast<std::byte*>(work[slot.array].bytes.data()), slot.array.size()};

  Report report = runStaged(pipeline, std::move(call));
  for (const Slot& slot : originals) {
    const Array after = work[slot.array];
    const std::span<const std::byte> old = before[after].bytes;
    for (size_t start = 0; slot.isWritten && start < old.size(); start += kPage) {
      const size_t end = std::min(start + kPage, old.size());
      if (std::memcmp(&after.bytes[start], &old[start], end - start) == 0) continue;
      for (size_t i = start; i < end; ++i) {
        if (after.bytes[i] != old[i]) slot.array[i] = after.bytes[i];
      }
    }
  }
  return report;
}

class BridgedPipeline final : public runtime::Pipeline {
 public:
  /// Each launch brings the globals, so the state has none.
  BridgedPipeline(const Program& kernel, const std::shared_ptr<rewarp::Backend>& backend,
                  const runtime::CompileOptions& options)
      : given_(kernel),
        state_(backend->capabilities().usesHostMemory ? kernel : exposePointers(*backend), backend,
               {.optimize = options.optimize, .substitute = options.substitute != runtime::Substitute::Never},
               std::make_shared<GlobalStorage>(ir::Program{}, *backend)) {}

  runtime::Artifact prepare(const runtime::Launch& launch) override {
    check(launch);
    return {};
  }

  void run(const runtime::Launch& launch) override {
    const Report report = (state_.capabilities.usesHostMemory ? runStaged : runOnCopies)(state_, check(launch));
    if (!launch.warn) return;
    for (const Problem& warning : report.warnings) launch.warn(toDiagnostic(warning));
  }

  std::optional<runtime::Substitution> substitution() const override {
    const auto* executable = dynamic_cast<const SubstitutingExecutable*>(state_.executable.get());
    return executable != nullptr ? executable->substitution() : std::nullopt;
  }

 private:
  [[noreturn]] void cannotFollow(const rewarp::Backend& backend, std::string_view what,
                                 ir::Location location = {}) const {
    const ir::Kernel& kernel = irOf(given_).kernels[0];
    refuse(Failure::Unsupported, "unsupported_construct",
           fmt::format("the {} back end has memory of its own, so `{}` cannot follow {}", backend.name(), kernel.name,
                       what),
           "pass each array as an argument of its own, or use the cpu back end",
           toLocation(irOf(given_).resolve(location.line != 0 ? location : kernel.location)));
  }

  Program exposePointers(const rewarp::Backend& backend) {
    ir::Program program = irOf(given_);
    fields_ = liftPointerFields(program.kernels[0]);
    if (const std::optional<ir::Location> access = findForeignPointer(program.kernels[0])) {
      cannotFollow(backend, "pointers that are stored in memory", *access);
    }
    return fields_.empty() ? given_ : wrap(std::move(program));
  }

  CheckedCall check(const runtime::Launch& launch) {
    const ir::Program& program = irOf(given_);
    runtime::validateLaunch(program, program.kernels[0], launch);
    CheckedCall call{.policy = {.grid = toExtent(launch.grid),
                                .block = toExtent(launch.block),
                                .sharedBytes = launch.dynamicSharedBytes,
                                .timeout = launch.timeout,
                                .speculation = launch.speculate ? Mode::Auto : Mode::Off,
                                .print = launch.print},
                     .globalSlots = launch.globals.size()};
    for (const runtime::Buffer& global : launch.globals) {
      const bool isWritten = program.globals[call.slots.size()].space == ir::Global::Space::Device;
      call.slots.push_back({.array = {global.data, global.size}, .isWritten = isWritten});
    }
    for (size_t i = 0; i < launch.arguments.size(); ++i) {
      call.slots.push_back(bind(state_.signature().parameters[i], launch.arguments[i], launch));
    }
    for (const auto [parameter, offset] : fields_) {
      call.slots.push_back(bind(state_.signature().parameters[call.slots.size() - call.globalSlots],
                                static_cast<const std::byte*>(launch.arguments[parameter]) + offset, launch));
    }
    return checkBoundCall(state_, std::move(call));
  }

  Slot bind(const Parameter& parameter, const void* argument, const runtime::Launch& launch) const {
    if (parameter.type != Type::Pointer) return {.scalar = {static_cast<const char*>(argument), parameter.size}};
    std::byte* pointer = nullptr;
    std::memcpy(static_cast<void*>(&pointer), argument, sizeof(void*));
    if (pointer == nullptr) return {};
    if (const runtime::Buffer* buffer = findBuffer(launch, pointer)) {
      return {.array = {buffer->data, buffer->size},
              .isWritten = parameter.isWritten,
              .start = static_cast<uint64_t>(pointer - buffer->data)};
    }
    if (!state_.capabilities.usesHostMemory && (parameter.isRead || parameter.isWritten)) {
      cannotFollow(*state_.backend, fmt::format("`{}`, which points into no allocation", parameter.name));
    }
    return {.array = {pointer, size_t{0}}};
  }

  const Program given_;
  std::vector<PointerField> fields_;
  rewarp::Pipeline::State state_;
};

class Bridge final : public runtime::Backend {
 public:
  explicit Bridge(std::shared_ptr<rewarp::Backend> backend) : backend_(std::move(backend)), name_(backend_->name()) {}

  std::string_view name() const override { return name_; }

  runtime::DeviceStatus status() const override {
    const Result<std::string> device = guard([&] { return take(backend_->device()); });
    if (device) return {true, *device};
    return {false, device.error().message, device.error().suggestedFix};
  }

  std::unique_ptr<runtime::Pipeline> createPipeline(std::shared_ptr<const ir::Program> program, size_t kernel,
                                                    const runtime::CompileOptions& options) const override {
    requireAvailable(backend_.get());
    return std::make_unique<BridgedPipeline>(take(adopt({.program = std::move(program)}).only(kernel)), backend_,
                                             options);
  }

 private:
  const std::shared_ptr<rewarp::Backend> backend_;
  const std::string name_;
};

}  // namespace

std::unique_ptr<runtime::Backend> createBridge(std::shared_ptr<Backend> backend) {
  return std::make_unique<Bridge>(std::move(backend));
}

}  // namespace rewarp::catalog
