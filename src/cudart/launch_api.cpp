#include <algorithm>
#include <span>

#include "cudart/device.h"
#include "cudart/framework.h"
#include "cudart/function.h"
#include "cudart/null_stream.h"
#include "cudart/registration.h"
#include "cudart/settings.h"
#include "cudart/status.h"
#include "cudart/stream.h"
#include "support/rounding.h"

namespace rewarp::cudart {
namespace {

struct Configuration {
  dim3 grid;
  dim3 block;
  size_t sharedBytes = 0;
  cudaStream_t stream = nullptr;
};

/// A launch's arguments are evaluated after its configuration, and may launch too. This has no destructor, as a
/// thread's variables die before the static destructors that may launch.
struct Configurations {
  static constexpr size_t kDepth = 16;
  Configuration stack[kDepth];
  size_t pushed = 0;
};

constinit thread_local Configurations configurations;

/// How many blocks a multiprocessor of the advertised device holds.
int residentBlocks(const Function& function, int threads, size_t sharedBytes) {
  require(threads > 0);
  const cudaDeviceProp& device = deviceProperties();
  const cudaFuncAttributes attributes = function.attributes();
  if (threads > attributes.maxThreadsPerBlock ||
      sharedBytes > static_cast<size_t>(attributes.maxDynamicSharedSizeBytes)) {
    return 0;
  }
  const size_t shared = attributes.sharedSizeBytes + sharedBytes + device.reservedSharedMemPerBlock;
  return std::min<size_t>({static_cast<size_t>(device.maxBlocksPerMultiProcessor),
                           device.maxThreadsPerMultiProcessor / roundUp(static_cast<size_t>(threads), device.warpSize),
                           device.sharedMemPerMultiprocessor / shared});
}

void launch(const void* kernel, const Configuration& configuration, void** arguments, bool cooperative) {
  const auto& [grid, block, sharedBytes, stream] = configuration;
  KernelLaunch work = makeLaunch(kernel, grid, block, arguments, sharedBytes);
  if (cooperative) {
    const uint64_t resident = residentBlocks(*work.function, work.block.count(), sharedBytes);
    require(work.grid.count() <= resident * deviceProperties().multiProcessorCount, cudaErrorCooperativeLaunchTooLarge);
  }
  const Stream::Point end = Stream::of(stream)->submit(std::move(work));
  if (settings().launchesBlock) waitFor(end);
}

/// Every other attribute is a hint, or allows what need not happen.
bool asksForCooperation(std::span<const cudaLaunchAttribute> attributes) {
  bool cooperative = false;
  for (const auto& [id, value] : attributes) {
    if (id == cudaLaunchAttributeCooperative) cooperative = value.cooperative != 0;
    if (id == cudaLaunchAttributeClusterDimension) {
      const auto [x, y, z] = value.clusterDim;
      require(x <= 1 && y <= 1 && z <= 1, cudaErrorInvalidClusterSize);
    }
  }
  return cooperative;
}

}  // namespace
}  // namespace rewarp::cudart

using namespace rewarp::cudart;

// An argument that throws leaves its configuration behind, so the stack wraps around and cannot fill.
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t sharedBytes, cudaStream_t stream) {
  configurations.stack[configurations.pushed++ % Configurations::kDepth] = {grid, block, sharedBytes,
                                                                            resolveNull(stream)};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* sharedBytes, void* stream) {
  // A stub that is called as a plain function launches an empty grid, which is refused.
  Configuration top{0, 0};
  if (configurations.pushed != 0) top = configurations.stack[--configurations.pushed % Configurations::kDepth];
  *grid = top.grid;
  *block = top.block;
  *sharedBytes = top.sharedBytes;
  *static_cast<cudaStream_t*>(stream) = top.stream;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t sharedBytes,
                             cudaStream_t stream) {
  return raiseInFramework(guard([&] { launch(kernel, {grid, block, sharedBytes, stream}, arguments, false); }));
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t sharedBytes,
                                        cudaStream_t stream) {
  return raiseInFramework(guard([&] { launch(kernel, {grid, block, sharedBytes, stream}, arguments, true); }));
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* configuration, const void* kernel, void** arguments) {
  return raiseInFramework(guard([&] {
    const auto& [grid, block, sharedBytes, stream, attributes, count] = deref(configuration);
    require(attributes != nullptr || count == 0);
    launch(kernel, {grid, block, sharedBytes, stream}, arguments, asksForCooperation({attributes, count}));
  }));
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return guard([&] { deref(attributes) = findFunction(kernel)->attributes(); });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return guard([&] { findFunction(kernel)->setAttribute(attribute, value); });
}

cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache preference) {
  return guard([&] {
    findFunction(kernel);
    require(static_cast<unsigned>(preference) <= cudaFuncCachePreferEqual);
  });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* kernel, cudaSharedMemConfig bankSize) {
  return guard([&] {
    findFunction(kernel);
    require(static_cast<unsigned>(bankSize) <= cudaSharedMemBankSizeEightByte);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads,
                                                          size_t sharedBytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernel, threads, sharedBytes,
                                                                cudaOccupancyDefault);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int threads,
                                                                   size_t sharedBytes, unsigned flags) {
  return guard([&] {
    require(flags <= cudaOccupancyDisableCachingOverride);
    deref(blocks) = residentBlocks(*findFunction(kernel), threads, sharedBytes);
  });
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* sharedBytes, const void* kernel, int blocks,
                                                      int threads) {
  return guard([&] {
    const std::shared_ptr<Function> function = findFunction(kernel);
    require(blocks > 0 && blocks <= residentBlocks(*function, threads, 0));
    const cudaDeviceProp& device = deviceProperties();
    const cudaFuncAttributes attributes = function->attributes();
    const size_t share = device.sharedMemPerMultiprocessor / blocks - device.reservedSharedMemPerBlock;
    deref(sharedBytes) = std::min<size_t>(share - attributes.sharedSizeBytes, attributes.maxDynamicSharedSizeBytes);
  });
}
