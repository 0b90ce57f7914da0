#include "port/capture/memory.h"

#include <algorithm>

namespace rewarp::port {
namespace {

TensorType typeAt(const SeenPointer& pointer, std::span<const SeenPointer> all) {
  uint64_t room = pointer.pointee.bytes;
  for (const SeenPointer& other : all) {
    if (other.address > pointer.address) room = std::min<uint64_t>(room, other.address - pointer.address);
  }
  const std::optional<TensorType>& own = pointer.pointee.type;
  // Slices of one tensor interleave, and do not divide each other.
  const bool isDivided = own && own->isContiguous() && own->bytes() > room;
  if (own && !isDivided && pointer.element.value_or(own->dtype) == own->dtype) return *own;

  const DataType dtype = pointer.element.value_or(own ? own->dtype : DataType::UInt8);
  const uint64_t bytes = own && !isDivided ? own->bytes() : room;
  return {dtype, {static_cast<int64_t>(bytes / sizeOf(dtype))}, {1}};
}

}  // namespace

std::vector<Tensor> tensorsAt(std::span<const SeenPointer> pointers) {
  std::vector<Tensor> tensors;
  tensors.reserve(pointers.size());
  for (const SeenPointer& pointer : pointers)
    tensors.push_back({pointer.name, typeAt(pointer, pointers), pointer.address});
  return tensors;
}

}  // namespace rewarp::port
