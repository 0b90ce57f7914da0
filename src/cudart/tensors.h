#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cudart/allocator.h"
#include "support/data_type.h"

/// The memory that a framework lends with __rewarpNoteTensor. What it has since freed or moved is never found.
namespace rewarp::cudart {

struct TensorView {
  const std::byte* data = nullptr;
  std::optional<DataType> dtype;  ///< None for a type that rewarp lacks, such as a complex one.
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;  ///< In elements.
};

/// The tensor last noted with its first element at `pointer`.
std::optional<TensorView> findTensor(const void* pointer);

/// For findAllocation and allocations, which include these. Storages that overlap count as one. Both need the lock.
std::optional<Allocation> findTensorStorage(const std::byte* address);
void listTensorStorages(size_t minimumSize, std::vector<Allocation>& found);

}  // namespace rewarp::cudart
