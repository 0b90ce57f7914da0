#include "port/spec/tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "port/spec/element.h"

namespace rewarp::port {
namespace {

/// NumPy's limit.
constexpr size_t kMaxRank = 64;

/// Calls `copy(offset in the tensor, offset in row-major bytes, size)` on each run of adjacent elements.
void forEachRun(const TensorType& type, const auto& copy) {
  const uint64_t count = type.count();
  if (count == 0) return;
  const uint64_t size = sizeOf(type.dtype);
  const uint64_t run = type.isContiguous() ? count : type.strides.back() == 1 ? type.shape.back() : 1;
  for (uint64_t index = 0; index < count; index += run) copy(type.offsetOf(index), index * size, run * size);
}

template <typename T>
void readElements(const Tensor& tensor, uint64_t first, std::span<T> to) {
  visitElement(tensor.type.dtype, [&]<typename Element>(Element) {
    const auto* stored = reinterpret_cast<const typename Element::Stored*>(tensor.data);
    const bool isContiguous = tensor.type.isContiguous();
    for (size_t i = 0; i < to.size(); ++i) {
      const uint64_t place = isContiguous ? first + i : tensor.type.offsetOf(first + i) / sizeof *stored;
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number.
      to[i] = static_cast<T>(Element::decode(stored[place]));
    }
  });
}

}  // namespace

TensorType TensorType::evaluate(const TensorSpec& spec, const SymbolValues& values) {
  if (!spec.dtype) spec.origin.fail("missing_dtype", "it has no `dtype`");
  if (!spec.shape) spec.origin.fail("missing_shape", "it has no `shape`");
  if (spec.shape->size() > kMaxRank) spec.origin.fail("bad_spec", fmt::format("it has over {} extents", kMaxRank));

  TensorType type{.dtype = *spec.dtype};
  for (const Expression& extent : *spec.shape) type.shape.push_back(extent.evaluateInteger(values, 0));
  type.strides.resize(type.shape.size());
  Number dense = 1;
  Number span = 1;
  for (size_t axis = type.shape.size(); axis-- > 0;) {
    type.strides[axis] = spec.stride ? (*spec.stride)[axis].evaluateInteger(values, 0) : static_cast<int64_t>(dense);
    const Number extent = std::max<int64_t>(type.shape[axis], 1);
    span += (extent - 1) * type.strides[axis];
    dense *= extent;
    if (std::max(dense, span) * sizeOf(type.dtype) > INT64_MAX) {
      spec.origin.fail("bad_value", fmt::format("with shape {}, its size overflows 64 bits", formatShape(type.shape)));
    }
  }
  return type;
}

uint64_t TensorType::count() const {
  uint64_t product = 1;
  for (const int64_t extent : shape) product *= extent;
  return product;
}

uint64_t TensorType::bytes() const { return count() == 0 ? 0 : offsetOf(count() - 1) + sizeOf(dtype); }

bool TensorType::isContiguous() const {
  int64_t dense = 1;
  for (size_t axis = shape.size(); axis-- > 0; dense *= shape[axis]) {
    if (shape[axis] > 1 && strides[axis] != dense) return count() == 0;
  }
  return true;
}

std::vector<int64_t> TensorType::coordinatesOf(uint64_t index) const {
  std::vector<int64_t> coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) coordinates[axis] = index % shape[axis];
  return coordinates;
}

uint64_t TensorType::offsetOf(uint64_t index) const {
  uint64_t offset = 0;
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) offset += index % shape[axis] * strides[axis];
  return offset * sizeOf(dtype);
}

std::string formatShape(std::span<const int64_t> shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

void Tensor::read(uint64_t first, std::span<double> to) const { readElements(*this, first, to); }

void Tensor::read(uint64_t first, std::span<int64_t> to) const { readElements(*this, first, to); }

void Tensor::gather(std::byte* to) const {
  forEachRun(type, [&](uint64_t own, uint64_t dense, uint64_t size) { std::memcpy(to + dense, data + own, size); });
}

void Tensor::scatter(const std::byte* from) const {
  forEachRun(type, [&](uint64_t own, uint64_t dense, uint64_t size) { std::memcpy(data + own, from + dense, size); });
}

}  // namespace rewarp::port
