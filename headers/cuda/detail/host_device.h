// What the runtime API says about a device and its kernels.
#pragma once

#include <stddef.h>

typedef enum cudaDeviceAttr {
#define __REWARP_ATTRIBUTE(name, value, member) name = value,
#include "host_attributes.def"
#undef __REWARP_ATTRIBUTE
} cudaDeviceAttr;

typedef enum cudaDeviceP2PAttr {
  cudaDevP2PAttrPerformanceRank = 1,
  cudaDevP2PAttrAccessSupported,
  cudaDevP2PAttrNativeAtomicSupported,
} cudaDeviceP2PAttr;

typedef enum cudaComputeMode {
  cudaComputeModeDefault,
  cudaComputeModeExclusive,
  cudaComputeModeProhibited,
  cudaComputeModeExclusiveProcess,
} cudaComputeMode;

typedef enum cudaLimit {
  cudaLimitStackSize,
  cudaLimitPrintfFifoSize,
  cudaLimitMallocHeapSize,
  cudaLimitDevRuntimeSyncDepth,
  cudaLimitDevRuntimePendingLaunchCount,
  cudaLimitMaxL2FetchGranularity,
  cudaLimitPersistingL2CacheSize,
} cudaLimit;

typedef struct CUuuid_st {
  char bytes[16];
} CUuuid_st;
typedef CUuuid_st cudaUUID_t;

typedef struct cudaDeviceProp {
  char name[256];
  cudaUUID_t uuid;
  char luid[8];
  unsigned luidDeviceNodeMask;
  int major, minor;
  int pciBusID, pciDeviceID, pciDomainID, multiGpuBoardGroupID;
  int multiProcessorCount, warpSize, clockRate, computeMode, asyncEngineCount, singleToDoublePrecisionPerfRatio;

  int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3], maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
  int regsPerBlock, regsPerMultiprocessor;

  size_t totalGlobalMem, totalConstMem, memPitch;
  size_t sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor, reservedSharedMemPerBlock;
  int memoryClockRate, memoryBusWidth, l2CacheSize, persistingL2CacheMaxSize, accessPolicyMaxWindowSize;
  unsigned memoryPoolSupportedHandleTypes;

  size_t textureAlignment, texturePitchAlignment, surfaceAlignment;
  int maxTexture1D, maxTexture1DLinear, maxTexture2D[2], maxTexture2DLinear[3], maxTexture3D[3];
  int maxTexture1DLayered[2], maxTexture2DLayered[3], maxTexture2DGather[2];
  int maxTextureCubemap, maxTextureCubemapLayered[2];
  int maxTexture1DMipmap, maxTexture2DMipmap[2], maxTexture3DAlt[3];
  int maxSurface1D, maxSurface2D[2], maxSurface3D[3], maxSurface1DLayered[2], maxSurface2DLayered[3];
  int maxSurfaceCubemap, maxSurfaceCubemapLayered[2];

  // Each is 0 or 1.
  int integrated, isMultiGpuBoard, tccDriver, ECCEnabled, kernelExecTimeoutEnabled;
  int deviceOverlap, concurrentKernels, streamPrioritiesSupported, computePreemptionSupported;
  int cooperativeLaunch, cooperativeMultiDeviceLaunch, clusterLaunch;
  int canMapHostMemory, unifiedAddressing, managedMemory, concurrentManagedAccess, directManagedMemAccessFromHost;
  int pageableMemoryAccess, pageableMemoryAccessUsesHostPageTables, canUseHostPointerForRegisteredMem;
  int hostNativeAtomicSupported, hostRegisterSupported, memoryPoolsSupported;
  int globalL1CacheSupported, localL1CacheSupported;
  int hostRegisterReadOnlySupported, sparseCudaArraySupported, gpuDirectRDMASupported, ipcEventSupported;
  int timelineSemaphoreInteropSupported, deferredMappingCudaArraySupported, unifiedFunctionPointers;
} cudaDeviceProp;

typedef struct cudaFuncAttributes {
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, cacheModeCA, maxDynamicSharedSizeBytes,
      preferredShmemCarveout;
} cudaFuncAttributes;

typedef enum cudaFuncAttribute {
  cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
  cudaFuncAttributePreferredSharedMemoryCarveout = 9,
  cudaFuncAttributeNonPortableClusterSizeAllowed = 14,
} cudaFuncAttribute;

typedef enum cudaFuncCache {
  cudaFuncCachePreferNone,
  cudaFuncCachePreferShared,
  cudaFuncCachePreferL1,
  cudaFuncCachePreferEqual,
} cudaFuncCache;

typedef enum cudaSharedCarveout {
  cudaSharedmemCarveoutDefault = -1,
  cudaSharedmemCarveoutMaxL1 = 0,
  cudaSharedmemCarveoutMaxShared = 100,
} cudaSharedCarveout;

typedef enum cudaSharedMemConfig {
  cudaSharedMemBankSizeDefault,
  cudaSharedMemBankSizeFourByte,
  cudaSharedMemBankSizeEightByte,
} cudaSharedMemConfig;
