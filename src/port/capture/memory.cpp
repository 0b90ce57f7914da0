#include "port/capture/memory.h"

#include <algorithm>
#include <map>

namespace rewarp::port {
namespace {

using Group = std::vector<const SeenPointer*>;

DataType dtypeOf(const SeenPointer& pointer) {
  return pointer.element.value_or(pointer.pointee.type ? pointer.pointee.type->dtype : DataType::UInt8);
}

TensorType flat(DataType dtype, uint64_t bytes) { return {dtype, {static_cast<int64_t>(bytes / sizeOf(dtype))}, {1}}; }

/// Whether the elements leave no gaps and do not overlap, in whatever order they lie.
bool isDense(const TensorType& type) {
  std::multimap<int64_t, int64_t> extentsByStride;
  for (size_t i = 0; i < type.shape.size(); ++i) {
    if (type.shape[i] != 1) extentsByStride.emplace(type.strides[i], type.shape[i]);
  }
  int64_t covered = 1;
  for (const auto& [stride, extent] : extentsByStride) {
    if (stride != covered) return false;
    covered *= extent;
  }
  return true;
}

/// Flat, unless a pointer's own tensor is exactly these bytes.
TensorType typeOf(std::span<std::byte> bytes, DataType dtype, const Group& group) {
  for (const SeenPointer* pointer : group) {
    const std::optional<TensorType>& own = pointer->pointee.type;
    if (own && pointer->address == bytes.data() && own->dtype == dtype && own->bytes() == bytes.size() && isDense(*own))
      return *own;
  }
  return flat(dtype, bytes.size());
}

/// From the pointer to the next one, or to the allocation's end.
std::span<std::byte> pieceAt(const SeenPointer& pointer, const Group& group) {
  std::byte* end = pointer.pointee.allocation.data() + pointer.pointee.allocation.size();
  for (const SeenPointer* other : group) {
    if (other->address > pointer.address) end = std::min(end, other->address);
  }
  return {pointer.address, end};
}

}  // namespace

SavedMemory describeMemory(std::span<const SeenPointer> pointers, bool wholeWords) {
  std::map<const std::byte*, Group> groups;
  for (const SeenPointer& pointer : pointers) groups[pointer.pointee.allocation.data()].push_back(&pointer);

  SavedMemory memory;
  for (const SeenPointer& pointer : pointers) {
    const std::span<std::byte> allocation = pointer.pointee.allocation;
    const Group& group = groups.at(allocation.data());
    const DataType dtype = dtypeOf(pointer);
    const bool isWhole = std::ranges::all_of(group, [&](const SeenPointer* other) {
      return dtypeOf(*other) == dtype && (other->address - allocation.data()) % sizeOf(dtype) == 0;
    });
    const bool isFirst = &pointer == group.front();
    const size_t tensor =
        isWhole && !isFirst ? memory.places[group.front() - pointers.data()].tensor : memory.tensors.size();
    if (tensor == memory.tensors.size()) {
      const size_t padding = wholeWords ? -allocation.size() % sizeof(uint32_t) : 0;
      const auto bytes = isWhole ? std::span(allocation.data(), allocation.size() + padding) : pieceAt(pointer, group);
      memory.tensors.push_back({pointer.name, typeOf(bytes, dtype, group), bytes.data()});
    }
    if (!isWhole && isFirst) memory.cut.push_back(tensor);
    memory.places.push_back(
        {tensor, static_cast<uint64_t>(pointer.address - memory.tensors[tensor].data) / sizeOf(dtype)});
  }
  return memory;
}

}  // namespace rewarp::port
