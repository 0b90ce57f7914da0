#include <torch/library.h>
#include <torch/types.h>

// Each row holds the gate, and then the values.
__global__ void swiglu(const float* x, float* y, int rows, int width) {
  int row = blockIdx.y;
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows || column >= width) return;
  float gate = x[row * 2 * width + column];
  y[row * width + column] = gate / (1.0f + expf(-gate)) * x[row * 2 * width + width + column];
}

torch::Tensor forward(const torch::Tensor& x) {
  const int rows = x.size(0);
  const int width = x.size(1) / 2;
  torch::Tensor y = torch::empty({rows, width}, x.options());
  swiglu<<<dim3((width + 127) / 128, rows), 128>>>(x.data_ptr<float>(), y.data_ptr<float>(), rows, width);
  return y;
}

TORCH_LIBRARY(example, library) { library.def("swiglu", &forward); }
