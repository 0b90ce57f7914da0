#include "cudart/allocator.h"
#include "cudart/device.h"
#include "cudart/registration.h"
#include "cudart/status.h"
#include "cudart/stream.h"

namespace rewarp::cudart {
namespace {

/// A call without `Async` has no stream.
using Queue = std::optional<cudaStream_t>;

void submit(const Copy& copy, Queue queue) { Stream::of(queue.value_or(nullptr))->copy(copy, queue.has_value()); }

cudaError_t copyRows(Pitched to, Pitched from, Box box, cudaMemcpyKind kind, Queue queue = {}) {
  return guard([&] {
    require(box.empty() || (box.width <= to.rowPitch && box.width <= from.rowPitch), cudaErrorInvalidPitchValue);
    submit(makeCopy(to, from, box, kind), queue);
  });
}

cudaError_t copyBytes(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, Queue queue = {}) {
  return copyRows({to, bytes}, {from, bytes}, {bytes}, kind, queue);
}

cudaError_t copyPeer(void* to, int toDevice, const void* from, int fromDevice, size_t bytes, Queue queue = {}) {
  return guard([&] {
    requireDevice(toDevice);
    requireDevice(fromDevice);
    return copyBytes(to, from, bytes, cudaMemcpyDeviceToDevice, queue);
  });
}

/// `hostKind` is the one direction with the host that the call allows.
std::byte* symbolRange(const void* symbol, size_t offset, size_t bytes, cudaMemcpyKind kind, cudaMemcpyKind hostKind) {
  const std::span<std::byte> storage = findSymbol(symbol);
  require(kind == hostKind || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
  require(offset <= storage.size() && bytes <= storage.size() - offset);
  return storage.data() + offset;
}

cudaError_t copyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind,
                         Queue queue = {}) {
  return guard([&] {
    return copyBytes(symbolRange(symbol, offset, bytes, kind, cudaMemcpyHostToDevice), from, bytes, kind, queue);
  });
}

cudaError_t copyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                           Queue queue = {}) {
  return guard([&] {
    return copyBytes(to, symbolRange(symbol, offset, bytes, kind, cudaMemcpyDeviceToHost), bytes, kind, queue);
  });
}

cudaError_t fill(Pitched to, Box box, int byte, Queue queue = {}) {
  return guard([&] {
    const std::shared_ptr<Stream> stream = Stream::of(queue.value_or(nullptr));
    if (box.empty()) return;
    require(box.width <= to.rowPitch);
    const Stream::Point end = stream->submit(makeFill(to, box, byte));
    // The host need not wait for memory that it cannot read.
    if (!queue && findAllocation(to.data).value_or(Allocation{}).kind != MemoryKind::Device) waitFor(end);
  });
}

cudaError_t fill3D(cudaPitchedPtr to, int byte, cudaExtent extent, Queue queue = {}) {
  return fill({to.ptr, to.pitch, to.pitch * to.ysize}, {extent.width, extent.height, extent.depth}, byte, queue);
}

}  // namespace
}  // namespace rewarp::cudart

using namespace rewarp::cudart;

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return copyBytes(to, from, bytes, kind);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return copyBytes(to, from, bytes, kind, stream);
}

cudaError_t cudaMemcpy2D(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return copyRows({to, toPitch}, {from, fromPitch}, {width, height}, kind);
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width, size_t height,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  return copyRows({to, toPitch}, {from, fromPitch}, {width, height}, kind, stream);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
  return guard([&] { submit(makeCopy(deref(copy)), {}); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
  return guard([&] { submit(makeCopy(deref(copy)), stream); });
}

cudaError_t cudaMemcpyPeer(void* to, int toDevice, const void* from, int fromDevice, size_t bytes) {
  return copyPeer(to, toDevice, from, fromDevice, bytes);
}

cudaError_t cudaMemcpyPeerAsync(void* to, int toDevice, const void* from, int fromDevice, size_t bytes,
                                cudaStream_t stream) {
  return copyPeer(to, toDevice, from, fromDevice, bytes, stream);
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return copyToSymbol(symbol, from, bytes, offset, kind);
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return copyToSymbol(symbol, from, bytes, offset, kind, stream);
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return copyFromSymbol(to, symbol, bytes, offset, kind);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return copyFromSymbol(to, symbol, bytes, offset, kind, stream);
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return guard([&] { deref(pointer) = findSymbol(symbol).data(); });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return guard([&] { deref(bytes) = findSymbol(symbol).size(); });
}

cudaError_t cudaMemset(void* to, int byte, size_t bytes) { return fill({to, bytes}, {bytes}, byte); }

cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t stream) {
  return fill({to, bytes}, {bytes}, byte, stream);
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int byte, size_t width, size_t height) {
  return fill({to, pitch}, {width, height}, byte);
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int byte, size_t width, size_t height, cudaStream_t stream) {
  return fill({to, pitch}, {width, height}, byte, stream);
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int byte, cudaExtent extent) { return fill3D(to, byte, extent); }

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int byte, cudaExtent extent, cudaStream_t stream) {
  return fill3D(to, byte, extent, stream);
}
