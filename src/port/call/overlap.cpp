#include "port/call/overlap.h"

namespace rewarp::port {
namespace {

/// Modulo `period`, all the tensor's bytes lie this near to its start.
uint64_t widthWithin(uint64_t period, const DLTensor& tensor, const runtime::Buffer& bytes) {
  if (tensor.strides == nullptr) return bytes.size;
  uint64_t width = bytes.elementSize;
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    width += static_cast<uint64_t>(tensor.strides[axis]) * bytes.elementSize % period * (tensor.shape[axis] - 1);
  }
  return width;
}

bool takeTurnsAlongFirst(const DLTensor& a, const runtime::Buffer& aBytes, const DLTensor& b,
                         const runtime::Buffer& bBytes) {
  for (int axis = 0; a.strides != nullptr && axis < a.ndim; ++axis) {
    const int64_t period = a.strides[axis] * aBytes.elementSize;
    if (a.shape[axis] == 1 || period <= 0) continue;
    const uint64_t lead = ((bBytes.data - aBytes.data) % period + period) % period;
    if (widthWithin(period, a, aBytes) <= lead && widthWithin(period, b, bBytes) <= period - lead) return true;
  }
  return false;
}

}  // namespace

bool interleave(const DLTensor& a, const runtime::Buffer& aBytes, const DLTensor& b, const runtime::Buffer& bBytes) {
  // NOLINTNEXTLINE(readability-suspicious-call-argument): either may have the period.
  return takeTurnsAlongFirst(a, aBytes, b, bBytes) || takeTurnsAlongFirst(b, bBytes, a, aBytes);
}

}  // namespace rewarp::port
