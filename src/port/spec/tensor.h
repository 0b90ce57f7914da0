#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "port/spec/spec.h"
#include "runtime/launch.h"

namespace rewarp::port {

/// A tensor's dtype, extents and strides, for some values of the symbols. An element's index counts in row-major
/// order, whatever the strides.
struct TensorType {
  DataType dtype = DataType::Float32;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;  ///< In elements; never negative.

  /// The spec must give the dtype and the shape. Throws a BadInput Error for a size that 63 bits cannot hold.
  static TensorType evaluate(const TensorSpec& spec, const SymbolValues& values);

  uint64_t count() const;
  /// From the first element to the end of the last, gaps included.
  uint64_t bytes() const;
  bool isContiguous() const;

  std::vector<int64_t> coordinatesOf(uint64_t index) const;
  /// In bytes.
  uint64_t offsetOf(uint64_t index) const;
};

/// Such as "[4, 8]".
std::string formatShape(std::span<const int64_t> shape);

/// Elements in host memory. It owns nothing.
struct Tensor {
  std::string name;
  TensorType type;
  std::byte* data = nullptr;
  /// False for a `write` tensor that no init, input or alias has filled. Its bytes are then zero.
  bool initialized = false;

  /// Exact for every dtype.
  Number at(uint64_t index) const { return loadNumber(type.dtype, data + type.offsetOf(index)); }

  /// The elements from `first` on, as many as `to` holds; many times faster than `at`.
  void read(uint64_t first, std::span<double> to) const;
  /// The same for an integer or bool tensor. A uint64 keeps its bits.
  void read(uint64_t first, std::span<int64_t> to) const;

  /// Copies all the elements to or from row-major bytes.
  void gather(std::byte* to) const;
  void scatter(const std::byte* from) const;
};

enum class Sharing : uint8_t {
  Private,
  WithChildren,  ///< What a forked child writes, this process sees.
};

struct TensorOptions {
  uint64_t seed = 0;
  Sharing sharing = Sharing::Private;
  /// .npy files by tensor name, from `--input`. They take the place of `init`.
  std::map<std::string, std::filesystem::path> inputs;
  /// Ignores `inputs` and `init: {file}`, whose shapes suit only the user's own sizes.
  bool generatedOnly = false;
};

/// The memory of all a spec's tensors, in the spec's order. Each is aligned to 256 bytes, as cudaMalloc's are, and lies
/// between pages that cannot be touched, so that a stray access traps before it reaches other data.
class Tensors {
 public:
  /// Allocates and fills them. Throws a BadInput Error for a bad size or file, and an Unsupported one when this
  /// machine lacks the memory.
  Tensors(const Spec& spec, const SymbolValues& values, const TensorOptions& options = {});
  Tensors(Tensors&&) noexcept;
  Tensors& operator=(Tensors&&) noexcept;
  ~Tensors();

  /// The same contents and aliases in new memory.
  Tensors clone(Sharing sharing = Sharing::Private) const;
  /// Overwrites the contents with those of a clone, or of the original.
  void copyFrom(const Tensors& other);

  size_t size() const { return tensors_.size(); }
  const Tensor& operator[](size_t index) const { return tensors_[index]; }
  auto begin() const { return tensors_.begin(); }
  auto end() const { return tensors_.end(); }

  /// One for each tensor, valid for as long as this is.
  std::vector<runtime::Buffer> buffers() const;

 private:
  class Allocation;

  Tensors();

  void allocate(Sharing sharing);
  void fill(const Spec& spec, const SymbolValues& values, const TensorOptions& options);

  std::vector<Tensor> tensors_;
  std::vector<Allocation> allocations_;
  std::vector<size_t> allocationOf_;
};

}  // namespace rewarp::port
