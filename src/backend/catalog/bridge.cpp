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
#include "backend/catalog/image.h"
#include "backend/catalog/pointers.h"
#include "backend/catalog/use_image.h"
#include "ir/walk.h"

namespace rewarp::catalog {
namespace {

using namespace api;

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
    if (slot.isWritten) storeChanges(before[after].bytes, after.bytes, slot.array.data());
  }
  return report;
}

class BridgedPipeline final : public runtime::Pipeline {
 public:
  /// Each launch brings the globals, so the state has none.
  BridgedPipeline(const Program& kernel, const std::shared_ptr<rewarp::Backend>& backend,
                  const runtime::CompileOptions& options)
      : given_(kernel),
        state_(backend->capabilities().usesHostMemory ? kernel : exposePointers(backend->capabilities()), backend,
               {.optimize = options.optimize, .substitute = options.substitute != runtime::Substitute::Never},
               std::make_shared<GlobalStorage>(ir::Program{}, *backend)) {}

  runtime::Artifact prepare(const runtime::Launch& launch) override {
    check(launch);
    return {};
  }

  void run(const runtime::Launch& launch) override {
    const Report report = followed_
                              ? runOnImage(launch)
                              : (state_.capabilities.usesHostMemory ? runStaged : runOnCopies)(state_, check(launch));
    if (!launch.warn) return;
    for (const Problem& warning : report.warnings) launch.warn(toDiagnostic(warning));
  }

  std::optional<runtime::Substitution> substitution() const override {
    const auto* executable = dynamic_cast<const SubstitutingExecutable*>(state_.executable.get());
    return executable != nullptr ? executable->substitution() : std::nullopt;
  }

 private:
  Program exposePointers(const Capabilities& target) {
    ir::Program program = irOf(given_);
    fields_ = liftPointerFields(program.kernels[0]);
    if (sharesPointersWithHost(program.kernels[0])) {
      program = irOf(given_);
      fields_.clear();
      followed_ = useImage(program, !target.ops || target.ops->contains("allocate"));
    }
    const ir::Kernel& kernel = program.kernels[0];
    isUnnamed_.assign(program.globals.size(), true);
    ir::walk(kernel, kernel.body, [&](ir::OpId id) {
      if (kernel[id].opcode == ir::Opcode::GlobalAddress) isUnnamed_[kernel[id].immediate] = false;
    });
    return fields_.empty() && !followed_ ? given_ : wrap(std::move(program));
  }

  [[noreturn]] void fail(Failure failure, const char* code, std::string message, const char* fix) const {
    refuse(failure, code, std::move(message), fix, state_.signature().location);
  }

  Report runOnImage(const runtime::Launch& launch) {
    CheckedCall call = check(launch);
    Image image(irOf(given_).kernels[0], launch);
    const size_t first = launch.globals.size() + launch.arguments.size();
    call.slots[first] = {.array = image.bytes(), .isWritten = true};
    call.slots[first + 1] = {.array = image.map()};
    Report report = runStaged(state_, std::move(call));
    if (image.wasMissed()) {
      fail(Failure::KernelFault, "out_of_bounds",
           fmt::format("`{}` followed a pointer into no allocation", state_.signature().name),
           "the reference back end names the access");
    }
    image.storeChanges();
    return report;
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
    call.slots.resize(launch.globals.size());
    for (size_t i = 0; i < launch.globals.size(); ++i) {
      if (!isUnnamed_.empty() && isUnnamed_[i]) continue;
      call.slots[i] = {.array = {launch.globals[i].data, launch.globals[i].size},
                       .isWritten = program.globals[i].space == ir::Global::Space::Device};
    }
    for (size_t i = 0; i < launch.arguments.size(); ++i) {
      Parameter parameter = state_.signature().parameters[i];
      if (followed_) parameter.isRead = std::ranges::count(*followed_, i) != 0;
      const Slot slot = bind(parameter, launch.arguments[i], launch);
      call.slots.push_back(followed_ && parameter.type == Type::Pointer ? Slot{} : slot);
    }
    if (followed_) call.slots.resize(call.slots.size() + 2);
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
      fail(Failure::Unsupported, "unsupported_construct",
           fmt::format(
               "the {} back end has memory of its own, so `{}` cannot follow `{}`, which points into no allocation",
               state_.backend->name(), state_.signature().name, parameter.name),
           "pass memory from cudaMalloc, or use the cpu back end");
    }
    return {.array = {pointer, size_t{0}}};
  }

  const Program given_;
  std::vector<PointerField> fields_;
  std::optional<std::vector<uint32_t>> followed_;  ///< What useImage returned, if the kernel needs an Image.
  std::vector<bool> isUnnamed_;                    ///< For each global; empty where nothing is copied.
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
