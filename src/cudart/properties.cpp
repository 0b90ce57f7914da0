#include <cstdio>

#include "backend/cpu/host.h"
#include "cudart/allocator.h"
#include "cudart/device.h"
#include "cudart/settings.h"
#include "cudart/status.h"
#include "machine/host_shape.h"
#include "support/rounding.h"

namespace rewarp::cudart {
namespace {

/// Enough for the cooperative grids that programs assume any GPU holds.
constexpr int kLeastMultiprocessors = 16;
constexpr int kKibibyte = 1024;

/// What does not depend on this machine. The clocks are nominal.
constexpr cudaDeviceProp kSm80{
    .uuid = {"rewarp device 0"},
    .major = 8,
    .minor = 0,
    .warpSize = 32,
    .clockRate = 1'000'000,
    .computeMode = cudaComputeModeDefault,
    .asyncEngineCount = 2,
    .singleToDoublePrecisionPerfRatio = 2,
    .maxThreadsPerBlock = 1024,
    .maxThreadsDim = {1024, 1024, 64},
    .maxGridSize = {INT_MAX, 65535, 65535},
    .maxThreadsPerMultiProcessor = 2048,
    .maxBlocksPerMultiProcessor = 32,
    .regsPerBlock = 65536,
    .regsPerMultiprocessor = 65536,
    .totalConstMem = 64 * kKibibyte,
    .memPitch = INT_MAX,
    .sharedMemPerBlock = 48 * kKibibyte,
    .sharedMemPerBlockOptin = 163 * kKibibyte,
    .sharedMemPerMultiprocessor = 164 * kKibibyte,
    .reservedSharedMemPerBlock = kKibibyte,
    .memoryClockRate = 1'600'000,
    .memoryBusWidth = 128,
    .accessPolicyMaxWindowSize = 128 * kKibibyte * kKibibyte,
    .textureAlignment = kAllocationAlignment,
    .texturePitchAlignment = 32,
    .surfaceAlignment = kAllocationAlignment,
    .maxTexture1D = 131072,
    .maxTexture1DLinear = 1 << 28,
    .maxTexture2D = {131072, 65536},
    .maxTexture2DLinear = {131072, 65000, 2097120},
    .maxTexture3D = {16384, 16384, 16384},
    .maxTexture1DLayered = {32768, 2048},
    .maxTexture2DLayered = {32768, 32768, 2048},
    .maxTexture2DGather = {32768, 32768},
    .maxTextureCubemap = 32768,
    .maxTextureCubemapLayered = {32768, 2046},
    .maxTexture1DMipmap = 32768,
    .maxTexture2DMipmap = {32768, 32768},
    .maxTexture3DAlt = {8192, 8192, 32768},
    .maxSurface1D = 32768,
    .maxSurface2D = {131072, 65536},
    .maxSurface3D = {16384, 16384, 16384},
    .maxSurface1DLayered = {32768, 2048},
    .maxSurface2DLayered = {32768, 32768, 2048},
    .maxSurfaceCubemap = 32768,
    .maxSurfaceCubemapLayered = {32768, 2046},
    .deviceOverlap = 1,
    .concurrentKernels = 1,
    .streamPrioritiesSupported = 1,
    .computePreemptionSupported = 1,
    .cooperativeLaunch = 1,
    .canMapHostMemory = 1,
    .unifiedAddressing = 1,
    .managedMemory = 1,
    .concurrentManagedAccess = 1,
    .directManagedMemAccessFromHost = 1,
    .canUseHostPointerForRegisteredMem = 1,
    .hostNativeAtomicSupported = 1,
    .hostRegisterSupported = 1,
    .memoryPoolsSupported = 1,
    .globalL1CacheSupported = 1,
    .localL1CacheSupported = 1,
    .hostRegisterReadOnlySupported = 1,
};

cudaDeviceProp describeDevice() {
  cudaDeviceProp device = kSm80;
  std::snprintf(device.name, sizeof device.name, "rewarp on %s", settings().backend->status().description.c_str());
  // A grid that is a multiple of this divides evenly among the threads.
  const int threads = cpu::usableThreads();
  device.multiProcessorCount = roundUp(kLeastMultiprocessors, threads);
  device.totalGlobalMem = totalMemory();
  const uint64_t cacheBytes = machine::hostShape().lastLevelBytes.value;
  device.l2CacheSize = cacheBytes <= INT_MAX ? cacheBytes : kKibibyte * kKibibyte;
  device.persistingL2CacheMaxSize = device.l2CacheSize / 4 * 3;
  return device;
}

int attributeOf(const cudaDeviceProp& device, cudaDeviceAttr attribute) {
  switch (attribute) {
#define __REWARP_ATTRIBUTE(name, value, member) \
  case name: return device.member;
#include <detail/host_attributes.def>
#undef __REWARP_ATTRIBUTE
  }
  fail(cudaErrorInvalidValue);
}

}  // namespace

const cudaDeviceProp& deviceProperties() {
  static const cudaDeviceProp device = describeDevice();
  return device;
}

}  // namespace rewarp::cudart

using namespace rewarp::cudart;

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return guardQuery([&] {
    requireDevice(device);
    deref(properties) = deviceProperties();
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return guardQuery([&] {
    requireDevice(device);
    deref(value) = attributeOf(deviceProperties(), attribute);
  });
}
