#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "backend/device/failures.h"
#include "backend/ptx/gpu.h"
#include "interpreter/interpreter.h"
#include "ir/binary.h"
#include "runtime/cache.h"
#include "runtime/compiler.h"
#include "runtime/globals.h"
#include "runtime/heap.h"
#include "runtime/rejections.h"
#include "support/files.h"
#include "support/hash.h"

namespace rewarp::nvptx {
namespace {

constexpr size_t kAlignment = 256;
/// New memory is not zero, so that code which relies on that shows.
constexpr std::byte kGarbage{0xcd};

/// All that a kernel may reach. A launch keeps alive what it started with.
class AddressSpace {
 public:
  using Allocations = std::vector<std::shared_ptr<AlignedBytes>>;

  /// In whole words, because an atomic on a byte works on the word around it.
  std::shared_ptr<AlignedBytes> allocate(uint64_t size) {
    std::shared_ptr<AlignedBytes> bytes;
    try {
      if (size > PTRDIFF_MAX) throw std::bad_alloc();
      bytes = std::make_shared<AlignedBytes>((size + 3) / 4 * 4, kAlignment);
    } catch (const std::bad_alloc&) {
      device::outOfMemory(fmt::format("{} bytes", size));
    }
    std::fill_n(bytes->data(), bytes->size(), kGarbage);
    const std::scoped_lock lock(mutex_);
    std::erase_if(allocations_, [](const auto& allocation) { return allocation.expired(); });
    allocations_.push_back(bytes);
    return bytes;
  }

  Allocations live() {
    const std::scoped_lock lock(mutex_);
    Allocations live;
    for (const std::weak_ptr<AlignedBytes>& allocation : allocations_) {
      if (std::shared_ptr<AlignedBytes> bytes = allocation.lock()) live.push_back(std::move(bytes));
    }
    return live;
  }

  runtime::Heap heap;

 private:
  std::mutex mutex_;
  std::vector<std::weak_ptr<AlignedBytes>> allocations_;
};

class ModelMemory final : public device::Memory {
 public:
  explicit ModelMemory(std::shared_ptr<AlignedBytes> bytes) : bytes_(std::move(bytes)) {}

  uint64_t address() const override { return reinterpret_cast<uintptr_t>(bytes_->data()); }
  void write(uint64_t offset, std::span<const std::byte> bytes) override {
    std::ranges::copy(bytes, bytes_->data() + offset);
  }
  void read(uint64_t offset, std::span<std::byte> bytes) override {
    std::copy_n(bytes_->data() + offset, bytes.size(), bytes.begin());
  }

 private:
  const std::shared_ptr<AlignedBytes> bytes_;
};

ir::Program readBack(const std::string& ptx) {
  const runtime::Cache cache;
  const std::string name = Hasher().add(runtime::compilerIdentity()).add(ptx).digest() + ".rwp";
  if (const auto entry = cache.find(name)) return ir::decode(entry->contents);
  const TemporaryDirectory work;
  const std::filesystem::path input = work.path() / "module.ptx";
  const std::filesystem::path output = work.path() / "module.rwp";
  writeFile(input, ptx);
  runtime::runCompiler({"cuda", input, "--binary", "-o", output});
  return ir::decode(cache.store(name, readFile(output)).contents);
}

class ModelModule final : public Module {
 public:
  ModelModule(AddressSpace& memory, const std::string& ptx) : memory_(memory), program_(readBack(ptx)) {
    for (const ir::Kernel& kernel : program_.kernels) runtime::throwIfRejected(program_, kernel);
  }

  void launch(const Dispatch& dispatch) override {
    const auto kernel = std::ranges::find(program_.kernels, dispatch.entry, &ir::Kernel::symbol);
    if (kernel == program_.kernels.end()) device::driverFailed("a launch", "the PTX has no entry " + dispatch.entry);
    const AddressSpace::Allocations live = memory_.live();
    std::vector<runtime::Buffer> buffers;
    for (const std::shared_ptr<AlignedBytes>& bytes : live)
      buffers.push_back({"device memory", bytes->data(), bytes->size()});
    const runtime::Globals globals(program_);
    const runtime::Launch launch{.grid = dispatch.grid,
                                 .block = dispatch.block,
                                 .dynamicSharedBytes = dispatch.sharedBytes,
                                 .arguments = {dispatch.arguments.data(), kernel->parameters.size()},
                                 .buffers = buffers,
                                 .globals = globals.buffers(),
                                 .heap = &memory_.heap};
    // A GPU goes on after each of these.
    interpreter::Result result = interpreter::interpret(
        program_, *kernel, launch,
        {.timeout = dispatch.timeout, .allowed = {"uninitialized_read", "data_race", "divergent_barrier"}});
    for (Diagnostic& diagnostic : result.diagnostics) diagnostic.message = "in the PTX, " + diagnostic.message;
    if (result.hasErrors()) throw Error(Failure::KernelFault, std::move(result.diagnostics));
    for (const Diagnostic& warning : result.diagnostics) {
      // Compiled code computes with unwritten values that it then drops.
      if (dispatch.warn && warning.code != "uninitialized_read") dispatch.warn(warning);
    }
  }

 private:
  AddressSpace& memory_;
  const ir::Program program_;
};

class Model final : public Gpu {
 public:
  explicit Model(const Architecture& architecture)
      : properties_{"the PTX model, an interpreter and no GPU", architecture.number, architecture.sharedBytes} {}

  const Properties& properties() const override { return properties_; }
  std::unique_ptr<device::Memory> allocate(uint64_t size) override {
    return std::make_unique<ModelMemory>(memory_.allocate(size));
  }
  std::unique_ptr<Module> load(const std::string& ptx) override { return std::make_unique<ModelModule>(memory_, ptx); }

 private:
  const Properties properties_;
  AddressSpace memory_;
};

}  // namespace

std::unique_ptr<Gpu> createModel(const Architecture& architecture) { return std::make_unique<Model>(architecture); }

}  // namespace rewarp::nvptx
