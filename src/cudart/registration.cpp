#include "cudart/registration.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <map>
#include <unordered_map>

#include "cudart/allocator.h"
#include "cudart/function.h"
#include "cudart/module.h"
#include "cudart/state.h"

namespace rewarp::cudart {
namespace {

/// What Clang passes to __cudaRegisterFatBinary.
struct FatBinary {
  int magic;
  int version;
  const void* data;
};

struct RegisteredKernel {
  Module* module;  ///< Null if it could not be read.
  const char* symbol;
  std::shared_ptr<Function> function;
};

struct RegisteredVariable {
  Module* module;
  size_t index;
};

std::map<const void*, Module> modules;
std::unordered_map<const void*, RegisteredKernel> kernels;
std::unordered_map<const void*, RegisteredVariable> variables;

const OnReset kOnReset([] {
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order)
  for (auto& [stub, kernel] : kernels) {
    if (kernel.function) kernel.function->resetAttributes();
  }
  for (auto& [data, module] : modules) module.reset();
});

/// Host code unregisters itself before its static destructors run, and those may launch. So nothing is ever
/// unregistered, and a shared library with kernels must outlast dlclose.
void keepLoaded(const void* address) {
  if (Dl_info info; dladdr(address, &info) != 0) dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

}  // namespace

std::shared_ptr<Function> findFunction(const void* stub) {
  auto lock = lockState();
  const auto found = kernels.find(stub);
  require(found != kernels.end(), cudaErrorInvalidDeviceFunction);
  RegisteredKernel& kernel = found->second;
  if (kernel.function) return kernel.function;
  lock.unlock();

  require(kernel.module != nullptr, cudaErrorInvalidKernelImage);
  std::optional<ir::Program> program = kernel.module->decode(kernel.symbol);
  if (!program) {
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "missing_kernel",
                           .message = fmt::format("the device code has no kernel `{}`", kernel.symbol),
                           .suggestedFix = "define and instantiate it whether or not __CUDA_ARCH__ is defined"});
  }
  auto function = std::make_shared<Function>(*kernel.module, std::move(*program));
  lock.lock();
  if (!kernel.function) kernel.function = function;
  return kernel.function;
}

std::span<std::byte> findSymbol(const void* standIn) {
  auto lock = lockState();
  const auto found = variables.find(standIn);
  require(found != variables.end(), cudaErrorInvalidSymbol);
  const auto [module, index] = found->second;
  lock.unlock();
  const runtime::Buffer& buffer = module->globals()[index];
  // From now on the program may have its address.
  adopt({buffer.data, buffer.size, MemoryKind::Variable, buffer.name});
  return {buffer.data, buffer.size};
}

}  // namespace rewarp::cudart

using namespace rewarp::cudart;

// The calls that Clang puts in each unit's constructor and destructor. A handle is a Module.
#pragma GCC visibility push(default)
extern "C" {

Module* __cudaRegisterFatBinary(const FatBinary* binary) {
  keepLoaded(binary);
  Module* module = nullptr;
  guardQuery([&] {
    const auto lock = lockState();
    module = &modules.try_emplace(binary->data, binary->data).first->second;
  });
  return module;
}

void __cudaRegisterFatBinaryEnd(Module*) {}

void __cudaUnregisterFatBinary(Module*) {}

int __cudaRegisterFunction(Module* module, const void* stub, char*, const char* symbol, int, void*, void*, void*, void*,
                           int*) {
  const auto lock = lockState();
  kernels.try_emplace(stub, RegisteredKernel{module, symbol});
  return 0;
}

void __cudaRegisterVar(Module* module, std::byte* standIn, char*, const char* symbol, int, size_t, int isConstant,
                       int) {
  const std::optional<size_t> index = module != nullptr ? module->findVariable(symbol) : std::nullopt;
  if (!index) return;
  if (isConstant == 0) module->place(*index, standIn);
  const auto lock = lockState();
  variables.try_emplace(standIn, RegisteredVariable{module, *index});
}
}
#pragma GCC visibility pop
