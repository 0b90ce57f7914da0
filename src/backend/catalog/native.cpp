#include "backend/catalog/native.h"

#include "api/problems.h"
#include "api/program.h"
#include "api/substituting.h"
#include "api/types.h"
#include "backend/cpu/worker_pool.h"
#include "backend/registry/registry.h"
#include "runtime/heap.h"
#include "runtime/substitution.h"

namespace rewarp::catalog {

using namespace api;

namespace {

/// Several for each thread, in case some are slow.
constexpr uint32_t kBlocksPerThread = 4;

/// The bounds add those of docs/cpu.md to the C library's, on which the interpreter relies.
Capabilities cpuCapabilities() {
  return {.mathsUlps = 3,
          .mathsUlpsByOp = {{"fmod", 0},
                            {"remainder", 0},
                            {"exp", 2},
                            {"exp2", 2},
                            {"log", 2},
                            {"tanh", 4},
                            {"cbrt", 5},
                            {"erfc", 7},
                            {"lgamma", 8},
                            {"tgamma", 9}},
          .usesHostMemory = true,
          .hasTimeout = true,
          .speculates = true,
          .persistentBlocks = kBlocksPerThread * cpu::WorkerPool::shared().threads()};
}

Capabilities referenceCapabilities() {
  return {.usesHostMemory = true, .hasTimeout = true, .persistentBlocks = kBlocksPerThread};
}

class HostExecutable final : public Executable {
 public:
  HostExecutable(const runtime::Backend& backend, const Program& program, const runtime::CompileOptions& options,
                 runtime::Heap& heap)
      : program_(program), pipeline_(backend.createPipeline(program.data().loaded.program, 0, options)), heap_(heap) {}

  Result<Prepared> prepare(const Launch& launch) override {
    return guard([&] {
      const runtime::Artifact artifact = pipeline_->prepare(Native(*this, launch).launch);
      return Prepared{artifact.isSpeculative, artifact.substitution ? describe(*artifact.substitution) : ""};
    });
  }

  Result<> run(const Launch& launch) override {
    return guard([&] { pipeline_->run(Native(*this, launch).launch); });
  }

 private:
  /// A runtime::Launch, and what it views.
  struct Native {
    Native(const HostExecutable& owner, const Launch& given) {
      const std::vector<Parameter>& parameters = owner.program_.kernels()[0].parameters;
      for (size_t i = 0; i < parameters.size(); ++i) {
        const Binding& binding = given.arguments[i];
        const bool isPointer = parameters[i].type == Type::Pointer;
        arguments.push_back(isPointer ? static_cast<const void*>(&binding.host) : binding.host);
        if (!isPointer || binding.host == nullptr) continue;
        buffers.push_back(
            {parameters[i].name, binding.host, binding.size, sizeOf(parameters[i].element.value_or(Type::U8))});
      }
      for (const Binding& binding : given.globals) {
        globals.push_back({irOf(owner.program_).globals[globals.size()].name, binding.host, binding.size});
      }
      launch = {.grid = toDim3(given.grid),
                .block = toDim3(given.block),
                .dynamicSharedBytes = given.sharedBytes,
                .arguments = arguments,
                .buffers = buffers,
                .globals = globals,
                .print = given.print,
                .warn = [&given](const Diagnostic& warning) { given.warn(toProblem(warning, Failure::KernelFault)); },
                .heap = &owner.heap_,
                .timeout = given.timeout,
                .speculate = given.maySpeculate};
    }

    std::vector<const void*> arguments;
    std::vector<runtime::Buffer> buffers;
    std::vector<runtime::Buffer> globals;
    runtime::Launch launch;
  };

  const Program program_;
  const std::unique_ptr<runtime::Pipeline> pipeline_;
  runtime::Heap& heap_;
};

class HostBackend final : public SubstitutingBackend {
 public:
  HostBackend(std::string_view name, Capabilities (*capabilities)())
      : native_(registry::findBackend(name)), capabilities_(capabilities) {}

  const runtime::Backend& native() const { return native_; }

  std::string name() const override { return std::string(native_.name()); }
  Capabilities capabilities() const override { return capabilities_(); }

  Result<std::string> device() const override {
    const runtime::DeviceStatus status = native_.status();
    if (status.available) return status.description;
    return Problem{Problem::Kind::Unsupported, "backend_unavailable", status.description, status.remedy};
  }

  Result<std::unique_ptr<Executable>> compile(const Program& program, bool optimize) override {
    return guard([&] { return compileWith(program, {.optimize = optimize}); });
  }

  std::unique_ptr<Executable> compileSubstituting(const Program& program, bool optimize) override {
    return compileWith(program, {.optimize = optimize, .substitute = runtime::substituteFromEnvironment()});
  }

 private:
  std::unique_ptr<Executable> compileWith(const Program& program, const runtime::CompileOptions& options) {
    return std::make_unique<HostExecutable>(native_, program, options, heap_);
  }

  const runtime::Backend& native_;
  Capabilities (*const capabilities_)();
  runtime::Heap heap_;
};

}  // namespace

const std::shared_ptr<Backend>& cpuBackend() {
  static const std::shared_ptr<Backend> backend = std::make_shared<HostBackend>("cpu", cpuCapabilities);
  return backend;
}

const std::shared_ptr<Backend>& referenceBackend() {
  static const std::shared_ptr<Backend> backend = std::make_shared<HostBackend>("reference", referenceCapabilities);
  return backend;
}

const runtime::Backend* nativeOf(const Backend& backend) {
  const auto* host = dynamic_cast<const HostBackend*>(&backend);
  return host != nullptr ? &host->native() : nullptr;
}

}  // namespace rewarp::catalog
