#include "cudart/allocator.h"
#include "cudart/device.h"
#include "cudart/state.h"
#include "cudart/stream.h"

namespace rewarp::cudart {
namespace {

/// Memory goes back to the system as soon as it is freed, so a pool reserves what it uses, and only keeps its settings.
struct Pool {
  const std::shared_ptr<Usage> usage = std::make_shared<Usage>();
  std::atomic<uint64_t> releaseThreshold = 0;
  std::atomic<int> reuse[cudaMemPoolReuseAllowInternalDependencies] = {1, 1, 1};
};

Handles<cudaMemPool_t, Pool> pools;
std::atomic<cudaMemPool_t> defaultPoolHandle = nullptr;
std::atomic<cudaMemPool_t> chosenPool = nullptr;

cudaMemPool_t defaultPool() {
  cudaMemPool_t known = defaultPoolHandle;
  if (!pools.find(known)) defaultPoolHandle.compare_exchange_strong(known, pools.add(std::make_shared<Pool>()));
  return defaultPoolHandle;
}

cudaMemPool_t currentPool() {
  cudaMemPool_t chosen = chosenPool;
  return pools.find(chosen) ? chosen : defaultPool();
}

std::shared_ptr<Pool> poolOf(cudaMemPool_t handle) { return pools.at(handle, cudaErrorInvalidValue); }

bool isReuse(cudaMemPoolAttr attribute) {
  return attribute >= cudaMemPoolReuseFollowEventDependencies && attribute <= cudaMemPoolReuseAllowInternalDependencies;
}

}  // namespace
}  // namespace rewarp::cudart

using namespace rewarp::cudart;

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return cudaMallocFromPoolAsync(pointer, bytes, currentPool(), stream);
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return guard([&] {
    const std::shared_ptr<Capture> capture = Stream::of(stream)->capture();
    std::shared_ptr<Usage> usage = poolOf(pool)->usage;
    deref(pointer) = nullptr;
    if (bytes == 0) return;
    *pointer = capture ? capture->allocate(bytes)
                       : allocate(bytes, MemoryKind::Device, "cudaMallocAsync", 0, std::move(usage));
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return guard([&] {
    requireDevice(device);
    deref(pool) = defaultPool();
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return guard([&] {
    requireDevice(device);
    deref(pool) = currentPool();
  });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return guard([&] {
    requireDevice(device);
    poolOf(pool);
    chosenPool = pool;
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return guard([&] {
    require(pool != nullptr && deref(properties).allocType == cudaMemAllocationTypePinned);
    require(properties->location.type == cudaMemLocationTypeDevice && properties->location.id == 0);
    require(properties->handleTypes == cudaMemHandleTypeNone, cudaErrorNotSupported);
    *pool = pools.add(std::make_shared<Pool>());
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return guard([&] {
    require(pool != defaultPoolHandle);
    pools.remove(pool, cudaErrorInvalidValue);
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return guard([&] {
    const std::shared_ptr<Pool> pool = poolOf(handle);
    if (isReuse(attribute)) {
      deref(static_cast<int*>(value)) = pool->reuse[attribute - 1];
      return;
    }
    uint64_t& result = deref(static_cast<uint64_t*>(value));
    switch (attribute) {
      case cudaMemPoolAttrReleaseThreshold: result = pool->releaseThreshold; break;
      case cudaMemPoolAttrReservedMemCurrent:
      case cudaMemPoolAttrUsedMemCurrent: result = pool->usage->current; break;
      case cudaMemPoolAttrReservedMemHigh:
      case cudaMemPoolAttrUsedMemHigh: result = pool->usage->high; break;
      default: fail(cudaErrorInvalidValue);
    }
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return guard([&] {
    const std::shared_ptr<Pool> pool = poolOf(handle);
    if (isReuse(attribute)) {
      pool->reuse[attribute - 1] = deref(static_cast<int*>(value));
    } else if (attribute == cudaMemPoolAttrReleaseThreshold) {
      pool->releaseThreshold = deref(static_cast<uint64_t*>(value));
    } else {
      require(attribute == cudaMemPoolAttrReservedMemHigh || attribute == cudaMemPoolAttrUsedMemHigh);
      require(deref(static_cast<uint64_t*>(value)) == 0);
      pool->usage->high = pool->usage->current.load();
    }
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t) {
  return guard([&] { poolOf(pool); });
}
