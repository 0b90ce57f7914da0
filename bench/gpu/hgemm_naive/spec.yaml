version: 1
source: {files: [kernel.cu], entry: hgemm_naive}
launch: {grid: ["ceil_div(n, 16)", "ceil_div(n, 16)"], block: [16, 16]}
symbols: {n: 2048}
tensors:
  a: {dtype: float16, shape: [n, n], access: read}
  b: {dtype: float16, shape: [n, n], access: read}
  c: {dtype: float32, shape: [n, n], access: write}
verification:
  tolerance: {atol: 5e-3, rtol: 1e-3}
