// The host calls of the Ascend runtime that the model has. A wrong call is a trap, so each one returns ACL_SUCCESS,
// but for an allocation that does not fit and a device that does not exist.
#pragma once

#include <stddef.h>
#include <stdint.h>

using aclError = int;
using aclrtStream = void*;

inline constexpr aclError ACL_SUCCESS = 0;
inline constexpr aclError ACL_ERROR_NONE = 0;
inline constexpr aclError ACL_ERROR_RT_INVALID_DEVICEID = 107001;
inline constexpr aclError ACL_ERROR_RT_MEMORY_ALLOCATION = 207001;

enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY };

enum aclrtMemcpyKind {
  ACL_MEMCPY_HOST_TO_HOST,
  ACL_MEMCPY_HOST_TO_DEVICE,
  ACL_MEMCPY_DEVICE_TO_HOST,
  ACL_MEMCPY_DEVICE_TO_DEVICE,
};

extern "C" {

aclError aclInit(const char* configuration);
aclError aclFinalize();
const char* aclGetRecentErrMsg();

aclError aclrtGetDeviceCount(uint32_t* count);
aclError aclrtSetDevice(int32_t device);
aclError aclrtResetDevice(int32_t device);
aclError aclrtSynchronizeDevice();
const char* aclrtGetSocName();

aclError aclrtCreateStream(aclrtStream* stream);
aclError aclrtSynchronizeStream(aclrtStream stream);
aclError aclrtDestroyStream(aclrtStream stream);

aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy policy);
aclError aclrtFree(void* pointer);
aclError aclrtMallocHost(void** pointer, size_t bytes);
aclError aclrtFreeHost(void* pointer);
aclError aclrtMemcpy(void* destination, size_t capacity, const void* source, size_t bytes, aclrtMemcpyKind kind);
aclError aclrtMemset(void* destination, size_t capacity, int32_t value, size_t bytes);
aclError aclrtMemsetAsync(void* destination, size_t capacity, int32_t value, size_t bytes, aclrtStream stream);

}  // extern "C"
