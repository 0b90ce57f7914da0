version: 1
source: {files: [kernel.cu], entry: gemv_row}
launch: {grid: ["ceil_div(n, 256)"], block: [256]}
symbols: {n: 2048}
tensors:
  a: {dtype: float32, shape: [n, n], access: read}
  x: {dtype: float32, shape: [n], access: read}
  y: {dtype: float32, shape: [n], access: write}
verification:
  tolerance: {atol: 1e-3, rtol: 1e-4}
