// A thread takes a whole row, so neighbours read far apart.
__global__ void gemv_row(const float* a, const float* x, float* y, int n) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n) return;
  float sum = 0.0f;
  for (int j = 0; j < n; j++) sum += a[row * n + j] * x[j];
  y[row] = sum;
}
