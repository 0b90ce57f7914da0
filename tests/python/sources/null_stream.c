#include <cuda_runtime.h>

unsigned long long idOfNullStream(void) {
  unsigned long long id = 0;
  cudaStreamGetId(0, &id);
  return id;
}
