// Reverses each tile of 256 numbers. It lacks a __syncthreads(), which a GPU often hides and rewarp reports.
__global__ void reverse_tiles(const float* x, float* y) {
  __shared__ float tile[256];
  const int t = threadIdx.x;
  tile[t] = x[blockIdx.x * 256 + t];
  y[blockIdx.x * 256 + t] = tile[255 - t];
}
