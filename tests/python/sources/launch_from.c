#include <cuda.h>
#include <cuda_runtime.h>
#include <nvToolsExt.h>

const void* copyKernel(void);

cudaError_t launchFromC(int* to, const int* from) {
  dim3 one = {1, 1, 1};
  void* arguments[] = {&to, &from};
  nvtxMark("launch");
  return cudaLaunchKernel(copyKernel(), one, one, arguments, 0, NULL);
}
