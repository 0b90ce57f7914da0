// Tells rewarp's runtime of each tensor whose address an extension takes, and of PyTorch's threads.
#pragma once

#include <c10/core/ScalarType.h>
#include <c10/core/TensorImpl.h>
#include <detail/framework.h>

#include <type_traits>

namespace at {
TORCH_API int get_num_threads();
}

/// Both GNU's and LLVM's OpenMP have it. It is null if PyTorch uses neither.
extern "C" __attribute__((weak)) void GOMP_parallel(void (*)(void*), void*, unsigned, unsigned);

namespace rewarp::overlay {

inline const bool kHasJoined = [] {
  const __rewarpFramework framework{at::get_num_threads, GOMP_parallel};
  __rewarpJoinFramework(&framework);
  return true;
}();

/// A weak reference keeps a StorageImpl, and not its memory.
inline constexpr __rewarpOwnerCalls kStorageCalls{
    [](void* owner, const void* data, size_t bytes) {
      auto* storage = static_cast<c10::StorageImpl*>(owner);
      return c10::raw::weak_intrusive_ptr::use_count(storage) != 0 &&
             storage->_mutable_data_ptr_no_checks().get() == data && storage->nbytes() == bytes;
    },
    [](void* owner) { c10::raw::weak_intrusive_ptr::incref(static_cast<c10::StorageImpl*>(owner)); },
    [](void* owner) { c10::raw::weak_intrusive_ptr::decref(static_cast<c10::StorageImpl*>(owner)); }};

inline const char* numpyName(c10::ScalarType type) {
  using c10::ScalarType;
  constexpr std::pair<ScalarType, const char*> kNames[] = {{ScalarType::Float, "float32"},
                                                           {ScalarType::Half, "float16"},
                                                           {ScalarType::BFloat16, "bfloat16"},
                                                           {ScalarType::Double, "float64"},
                                                           {ScalarType::Long, "int64"},
                                                           {ScalarType::Int, "int32"},
                                                           {ScalarType::Short, "int16"},
                                                           {ScalarType::Char, "int8"},
                                                           {ScalarType::UInt64, "uint64"},
                                                           {ScalarType::UInt32, "uint32"},
                                                           {ScalarType::UInt16, "uint16"},
                                                           {ScalarType::Byte, "uint8"},
                                                           {ScalarType::Bool, "bool"},
                                                           {ScalarType::Float8_e4m3fn, "float8_e4m3fn"},
                                                           {ScalarType::Float8_e5m2, "float8_e5m2"}};
  for (const auto& [known, name] : kNames) {
    if (known == type) return name;
  }
  return nullptr;
}

/// Takes and returns the address of the tensor's first element.
template <typename Void>
Void* noted(const c10::TensorImpl& tensor, Void* data) {
  if (data == nullptr) return data;
  c10::StorageImpl* storage = tensor.unsafe_storage().unsafeGetStorageImpl();
  // A nested tensor has no shape.
  const bool hasShape = !tensor.key_set().has(c10::DispatchKey::NestedTensor);
  const c10::IntArrayRef shape = hasShape ? tensor.sizes() : c10::IntArrayRef();
  const __rewarpTensor description{storage,           &kStorageCalls, storage->data(),
                                   storage->nbytes(), data,           numpyName(tensor.dtype().toScalarType()),
                                   shape.size(),      shape.data(),   hasShape ? tensor.strides().data() : nullptr};
  __rewarpNoteTensor(&description);
  return data;
}

template <typename T>
void requireElement(c10::ScalarType found) {
  constexpr c10::ScalarType kExpected = c10::CppTypeToScalarType<std::remove_const_t<T>>::value;
  TORCH_CHECK(found == kExpected || c10::toUnderlying(found) == kExpected, "expected scalar type ", kExpected,
              " but found ", found);
}

/// Whether from_blob made it of memory that may not outlive the call. Code counts on the copy to the device for that.
inline bool borrowsMemory(const c10::TensorImpl& tensor) {
  if (!tensor.has_storage()) return false;
  const c10::DataPtr& data = tensor.unsafe_storage().unsafeGetStorageImpl()->_mutable_data_ptr_no_checks();
  return data.get() != nullptr && data.get_context() == nullptr;
}

}  // namespace rewarp::overlay
