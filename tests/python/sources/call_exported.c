/* Calls two exported libraries with no header but theirs, and prints what they answer. */

#include <stdio.h>

#include "libpair.h"
#include "libsaxpy.h"

typedef struct {
  int32_t type, padding;
  const void* pointer;
} Any;

int main(void) {
  float x[] = {1, 2, 3}, y[] = {10, 20, 30};
  int64_t shape[] = {3};
  DLTensor xs = {x, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, shape, NULL, 0}, ys = xs;
  ys.data = y;

  int status = saxpy(3, 2.0f, &xs, &ys);
  printf("%d: %g %g %g\n", status, y[0], y[1], y[2]);
  status = saxpy(4, 2.0f, &xs, &ys);
  printf("%d: %g %s\n", status, y[0], saxpy_last_error());

  uint16_t a[32] = {7}, b[32] = {0};
  int64_t matrix[] = {4, 8};
  DLTensor as = {a, {kDLCPU, 0}, 2, {kDLFloat, 16, 1}, matrix, NULL, 0}, bs = as;
  bs.data = b;
  Any arguments[] = {{7, 0, &as}, {7, 0, &bs}}, result;
  status = __tvm_ffi_pair(NULL, arguments, 2, &result);
  printf("%d: %d\n", status, b[0]);
  status = __tvm_ffi_pair(NULL, NULL, 2, &result);
  printf("%d: %s\n", status, pair_last_error());
  status = pair(&as, NULL);
  printf("%d: %s\n", status, pair_last_error());
  return saxpy_abi_version() != saxpy_ABI_VERSION;
}
