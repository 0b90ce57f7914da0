#include "cublas/handle.h"

#include <cublasLt.h>
#include <cuda_runtime_api.h>

#include <new>

#include "library/stream_work.h"

struct cublasLtContext {};

namespace rewarp::cublas {
namespace {

template <class Context>
cublasStatus_t create(Context** handle) {
  if (handle == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
  if (!library::canRun()) return CUBLAS_STATUS_NOT_INITIALIZED;
  *handle = new (std::nothrow) Context;
  return *handle != nullptr ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_ALLOC_FAILED;
}

/// Work that is still queued holds no reference to its handle.
template <class Context>
cublasStatus_t destroy(Context* handle) {
  const cublasStatus_t status = check(handle, true);
  delete handle;
  return status;
}

template <class T>
cublasStatus_t set(cublasHandle_t handle, T cublasContext::* field, T value, bool valid) {
  const cublasStatus_t status = check(handle, valid);
  if (status == CUBLAS_STATUS_SUCCESS) handle->*field = value;
  return status;
}

template <class T>
cublasStatus_t get(cublasHandle_t handle, T cublasContext::* field, T* value) {
  const cublasStatus_t status = check(handle, value != nullptr);
  if (status == CUBLAS_STATUS_SUCCESS) *value = handle->*field;
  return status;
}

struct Wording {
  const char* name;
  const char* text;
};

Wording describe(cublasStatus_t status) {
#define STATUS(name, text) \
  case CUBLAS_STATUS_##name: return {"CUBLAS_STATUS_" #name, text};
  switch (status) {
    STATUS(SUCCESS, "success")
    STATUS(NOT_INITIALIZED, "the library was not initialized")
    STATUS(ALLOC_FAILED, "an allocation failed")
    STATUS(INVALID_VALUE, "an argument has an invalid value")
    STATUS(ARCH_MISMATCH, "the device lacks a feature that the call needs")
    STATUS(MAPPING_ERROR, "an access to device memory failed")
    STATUS(EXECUTION_FAILED, "the work could not run on its stream")
    STATUS(INTERNAL_ERROR, "an internal operation failed")
    STATUS(NOT_SUPPORTED, "the requested functionality is not supported")
    STATUS(LICENSE_ERROR, "the functionality needs a license")
  }
#undef STATUS
  return {"<unknown>", "unknown status"};
}

}  // namespace

cublasStatus_t check(const void* handle, bool valid) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  return valid ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t enqueue(cublasHandle_t handle, bool valid, Work work) {
  if (const cublasStatus_t status = check(handle, valid)) return status;
  return library::enqueue(handle->stream, std::move(work)) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

cublasStatus_t enqueueForResult(cublasHandle_t handle, bool valid, Work work) {
  if (const cublasStatus_t status = check(handle, valid)) return status;
  if (handle->pointerMode == CUBLAS_POINTER_MODE_DEVICE) return enqueue(handle, valid, std::move(work));
  if (cudaStreamSynchronize(handle->stream) != cudaSuccess) return CUBLAS_STATUS_EXECUTION_FAILED;
  work();
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace rewarp::cublas

using namespace rewarp::cublas;

cublasStatus_t cublasCreate(cublasHandle_t* handle) { return create(handle); }
cublasStatus_t cublasDestroy(cublasHandle_t handle) { return destroy(handle); }
cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) { return create(handle); }
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return destroy(handle); }

const char* cublasGetStatusName(cublasStatus_t status) { return describe(status).name; }
const char* cublasGetStatusString(cublasStatus_t status) { return describe(status).text; }

cublasStatus_t cublasGetVersion(cublasHandle_t, int* version) {
  if (version == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
  *version = CUBLAS_VERSION;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetProperty(libraryPropertyType property, int* value) {
  constexpr int kParts[] = {CUBLAS_VER_MAJOR, CUBLAS_VER_MINOR, CUBLAS_VER_PATCH};
  if (value == nullptr || unsigned{property} > PATCH_LEVEL) return CUBLAS_STATUS_INVALID_VALUE;
  *value = kParts[property];
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return set(handle, &cublasContext::stream, stream, true);
}

cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t* stream) {
  return get(handle, &cublasContext::stream, stream);
}

cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode) {
  return set(handle, &cublasContext::pointerMode, mode, mode <= CUBLAS_POINTER_MODE_DEVICE);
}

cublasStatus_t cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t* mode) {
  return get(handle, &cublasContext::pointerMode, mode);
}

// The math and atomics modes only permit less exact results, and a workspace is only an offer.

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  const unsigned precision = mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
  return set(handle, &cublasContext::mathMode, mode, precision <= CUBLAS_TF32_TENSOR_OP_MATH);
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
  return get(handle, &cublasContext::mathMode, mode);
}

cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode) {
  return set(handle, &cublasContext::atomicsMode, mode, mode <= CUBLAS_ATOMICS_ALLOWED);
}

cublasStatus_t cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t* mode) {
  return get(handle, &cublasContext::atomicsMode, mode);
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t) {
  return check(handle, reinterpret_cast<uintptr_t>(workspace) % 256 == 0);
}
