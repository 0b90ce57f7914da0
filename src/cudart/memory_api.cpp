#include <algorithm>
#include <initializer_list>

#include "cudart/allocator.h"
#include "cudart/capture.h"
#include "cudart/device.h"
#include "cudart/graph_memory.h"
#include "cudart/status.h"
#include "cudart/stream.h"

namespace rewarp::cudart {
namespace {

void give(void** pointer, size_t bytes, MemoryKind kind, std::string_view origin, unsigned flags = 0) {
  deref(pointer) = nullptr;
  forbidInCapture();
  if (bytes != 0) *pointer = allocate(bytes, kind, origin, flags);
}

cudaPitchedPtr allocatePitched(cudaExtent extent, std::string_view origin) {
  cudaPitchedPtr result{nullptr, extent.width + -extent.width % kAllocationAlignment, extent.width, extent.height};
  size_t bytes = 0;
  require(result.pitch >= extent.width && !__builtin_mul_overflow(result.pitch, extent.height, &bytes) &&
              !__builtin_mul_overflow(bytes, extent.depth, &bytes),
          cudaErrorMemoryAllocation);
  give(&result.ptr, bytes, MemoryKind::Device, origin);
  return result;
}

/// The allocation of one of those kinds that has these bytes.
Allocation holderOf(const void* pointer, size_t bytes, std::initializer_list<MemoryKind> kinds,
                    cudaError_t otherwise = cudaErrorInvalidValue) {
  const std::optional<Allocation> found = findAllocation(pointer);
  require(found && found->holds(static_cast<const std::byte*>(pointer), std::max<size_t>(bytes, 1)) &&
              std::ranges::count(kinds, found->kind) != 0,
          otherwise);
  return *found;
}

void requireStartOf(const void* pointer, std::initializer_list<MemoryKind> kinds,
                    cudaError_t otherwise = cudaErrorInvalidValue) {
  require(holderOf(pointer, 1, kinds, otherwise).data == pointer, otherwise);
}

void freeWhenIdle(void* pointer, std::initializer_list<MemoryKind> kinds,
                  cudaError_t otherwise = cudaErrorInvalidValue) {
  requireStartOf(pointer, kinds, otherwise);
  forbidInCapture();
  synchronizeDevice();
  if (const std::shared_ptr<GraphMemory> memory = GraphMemory::find(pointer)) return run(memory->marking(false));
  require(release(pointer), otherwise);
}

/// Managed memory has one place here, so whatever says where it should be has only its arguments checked.
Allocation requireManaged(const void* pointer, size_t bytes) {
  return holderOf(pointer, bytes, {MemoryKind::Managed, MemoryKind::Variable});
}

cudaMemoryType typeOf(const Allocation& allocation) {
  if (allocation.isOnHost()) return cudaMemoryTypeHost;
  return allocation.kind == MemoryKind::Managed ? cudaMemoryTypeManaged : cudaMemoryTypeDevice;
}

}  // namespace
}  // namespace rewarp::cudart

using namespace rewarp::cudart;

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return guard([&] { give(pointer, bytes, MemoryKind::Device, "cudaMalloc"); });
}

// CUDA documents a size of 0 as an error, and on a GPU it gives null.
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  return guard([&] {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    give(pointer, bytes, MemoryKind::Managed, "cudaMallocManaged", flags);
  });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return guard([&] {
    require(pointer != nullptr && pitch != nullptr);
    const cudaPitchedPtr result = allocatePitched({width, height, 1}, "cudaMallocPitch");
    *pointer = result.ptr;
    *pitch = result.pitch;
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
  return guard([&] {
    require(pointer != nullptr);
    *pointer = allocatePitched(extent, "cudaMalloc3D");
  });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return guard([&] { give(pointer, bytes, MemoryKind::Pinned, "cudaMallocHost"); });
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return guard([&] {
    require(flags <= (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined));
    give(pointer, bytes, MemoryKind::Pinned, "cudaHostAlloc", flags);
  });
}

cudaError_t cudaFree(void* pointer) {
  return guard([&] {
    if (pointer != nullptr) freeWhenIdle(pointer, {MemoryKind::Device, MemoryKind::Managed});
  });
}

cudaError_t cudaFreeHost(void* pointer) {
  return guard([&] {
    if (pointer != nullptr) freeWhenIdle(pointer, {MemoryKind::Pinned});
  });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return guard([&] {
    require(pointer != nullptr && bytes != 0 && flags < 2 * cudaHostRegisterReadOnly);
    require(adopt({static_cast<std::byte*>(pointer), bytes, MemoryKind::Registered, "cudaHostRegister", flags}),
            cudaErrorHostMemoryAlreadyRegistered);
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return guard([&] { freeWhenIdle(pointer, {MemoryKind::Registered}, cudaErrorHostMemoryNotRegistered); });
}

cudaError_t cudaHostGetDevicePointer(void** pointer, void* host, unsigned flags) {
  return guard([&] {
    require(flags == 0);
    holderOf(host, 1, {MemoryKind::Pinned, MemoryKind::Registered, MemoryKind::Managed});
    deref(pointer) = host;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* host) {
  return guard([&] { deref(flags) = holderOf(host, 1, {MemoryKind::Pinned, MemoryKind::Registered}).flags; });
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  return guard([&] {
    if (available != nullptr) *available = freeMemory();
    if (total != nullptr) *total = totalMemory();
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return guard([&] {
    void* address = const_cast<void*>(pointer);
    deref(attributes) = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, address};
    const std::optional<Allocation> found = findAllocation(pointer);
    if (!found || !found->holds(static_cast<std::byte*>(address), 1)) return;
    *attributes = {typeOf(*found), 0, address, typeOf(*found) == cudaMemoryTypeDevice ? nullptr : address};
  });
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, int device, cudaStream_t stream) {
  return guard([&] {
    Stream::of(stream);
    if (device != cudaCpuDeviceId) requireDevice(device);
    requireManaged(pointer, bytes);
  });
}

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice, int device) {
  return guard([&] {
    require(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy);
    const bool namesDevice = advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy;
    if (namesDevice && device != cudaCpuDeviceId) requireDevice(device);
    requireManaged(pointer, bytes);
  });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t bytes, unsigned flags) {
  return guard([&] {
    const bool isLegacy = Stream::of(stream)->isLegacy();
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost || (flags == cudaMemAttachSingle && !isLegacy));
    require(requireManaged(pointer, bytes).size == bytes || bytes == 0);
  });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return guard([&] {
    const std::shared_ptr<Stream> target = Stream::of(stream);
    if (pointer == nullptr) return;
    requireStartOf(pointer, {MemoryKind::Device});
    if (const std::shared_ptr<Capture> capture = target->capture()) return capture->free(pointer);
    const std::shared_ptr<GraphMemory> memory = GraphMemory::find(pointer);
    target->submit(memory ? memory->marking(false) : HostCall{.function = [=] { release(pointer); }, .mayWait = false});
  });
}
