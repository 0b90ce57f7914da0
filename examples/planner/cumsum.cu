// The running sums of each row. A warp takes a row, 32 elements at a time.
__global__ void cumsum(const float* x, float* y, int rows, int cols) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= rows) return;
  float carry = 0;
  for (int first = 0; first < cols; first += 32) {
    const int col = first + threadIdx.x;
    float sum = col < cols ? x[row * cols + col] : 0;
    for (int step = 1; step < 32; step *= 2) {
      const float earlier = __shfl_up_sync(0xffffffff, sum, step);
      if (threadIdx.x >= step) sum += earlier;
    }
    sum += carry;
    if (col < cols) y[row * cols + col] = sum;
    carry = __shfl_sync(0xffffffff, sum, 31);
  }
}
