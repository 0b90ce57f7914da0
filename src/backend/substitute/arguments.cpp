#include "backend/substitute/arguments.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace rewarp::substitute {
namespace {

/// What cudaMalloc gives.
constexpr size_t kAlignment = 256;

ir::Type typeOfParameter(const ir::Kernel& kernel, size_t index) {
  return kernel.typeOf(kernel.parameters[index].value);
}

uint64_t bitsOf(const ir::Kernel& kernel, const runtime::Launch& launch, size_t index) {
  uint64_t bits = 0;
  std::memcpy(&bits, launch.arguments[index], sizeOf(typeOfParameter(kernel, index)));
  return bits;
}

std::optional<uint64_t> bytesFrom(uint64_t address, const runtime::Launch& launch) {
  std::optional<uint64_t> most;
  for (const runtime::Buffer& buffer : launch.buffers) {
    const uint64_t offset = address - reinterpret_cast<uintptr_t>(buffer.data);
    if (offset < buffer.size) most = std::max(most.value_or(0), buffer.size - offset);
  }
  return most;
}

}  // namespace

std::vector<uint64_t> bitsOfArguments(const ir::Kernel& kernel, const runtime::Launch& launch) {
  std::vector<uint64_t> bits(kernel.parameters.size());
  for (size_t i = 0; i < bits.size(); ++i) bits[i] = bitsOf(kernel, launch, i);
  return bits;
}

intent::Shape shapeOf(const ir::Kernel& kernel, const runtime::Launch& launch) {
  intent::Shape shape{launch.grid, launch.block, launch.dynamicSharedBytes};
  shape.arguments.reserve(kernel.parameters.size());
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const uint64_t bits = bitsOf(kernel, launch, i);
    shape.arguments.push_back(
        {bits, typeOfParameter(kernel, i) == ir::Type::Ptr ? bytesFrom(bits, launch) : std::nullopt});
  }
  return shape;
}

std::vector<uint64_t> keyOf(const ir::Kernel& kernel, const runtime::Launch& launch) {
  const auto [grid, block] = std::pair(launch.grid, launch.block);
  const uint64_t geometry[] = {grid.x, grid.y, grid.z, block.x, block.y, block.z, launch.dynamicSharedBytes};
  std::vector<uint64_t> key(kernel.parameters.size() + std::size(geometry));
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const uint64_t bits = bitsOf(kernel, launch, i);
    key[i] = isInteger(typeOfParameter(kernel, i)) ? bits : std::min<uint64_t>(bits, 1);
  }
  std::ranges::copy_backward(geometry, key.end());
  return key;
}

Relaunch::Relaunch(const runtime::Launch& original, std::vector<uint64_t> arguments)
    : launch(original), bits_(std::move(arguments)), buffers_(original.buffers.begin(), original.buffers.end()) {
  for (const uint64_t& bits : bits_) pointers_.push_back(&bits);
  launch.arguments = pointers_;
}

std::byte* Relaunch::allocate(uint32_t parameter, uint64_t bytes) {
  std::byte* data = memory_.emplace_back(bytes, kAlignment).data();
  bits_[parameter] = reinterpret_cast<uintptr_t>(data);
  buffers_.push_back({"scratch", data, bytes});
  launch.buffers = buffers_;
  return data;
}

}  // namespace rewarp::substitute
