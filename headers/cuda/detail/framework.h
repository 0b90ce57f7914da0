// How a framework that owns the device's memory and the host's threads, as PyTorch does, shares them with the runtime.
#pragma once

#include <stddef.h>
#include <stdint.h>

extern "C" {

struct __rewarpFramework {
  /// How many threads a kernel that this thread launches may use.
  int (*threads)();
  /// OpenMP's GOMP_parallel, so that kernels run on the framework's threads. With null, they run on rewarp's own.
  void (*parallel)(void (*work)(void*), void* context, unsigned threads, unsigned flags);
};

/// From now on all work has ended when its call returns, and a launch that fails for a reason that has a diagnostic
/// throws that as a std::runtime_error and leaves the device usable. Only the first call counts.
void __rewarpJoinFramework(const __rewarpFramework* framework);
/// What that call was given, or null. rewarp's other libraries ask, as they have threads too.
const __rewarpFramework* __rewarpJoinedFramework();

/// The life of a tensor's memory, which the runtime watches and does not prolong.
struct __rewarpOwnerCalls {
  /// Whether the owner still has exactly this memory. Any thread may call it, under the runtime's lock.
  bool (*holds)(void* owner, const void* storage, size_t bytes);
  /// Between these, `owner` may be asked, and no other has its address. Only __rewarpNoteTensor calls them.
  void (*retain)(void* owner);
  void (*release)(void* owner);
};

struct __rewarpTensor {
  void* owner;
  const __rewarpOwnerCalls* calls;
  const void* storage;
  size_t storageBytes;
  const void* data;   ///< The first element.
  const char* dtype;  ///< A literal with NumPy's name, or null for a type that has none.
  size_t rank;
  const int64_t* shape;
  const int64_t* strides;  ///< In elements.
};

/// Makes the tensor's storage device memory for as long as its owner holds it.
void __rewarpNoteTensor(const __rewarpTensor* tensor);
}
