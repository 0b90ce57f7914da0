version: 1
source: {files: [cumsum.cu], entry: cumsum}
launch: {grid: ["ceil_div(rows, 4)"], block: [32, 4]}
symbols: {rows: 6, cols: 70}
tensors:
  x: {dtype: float32, shape: [rows, cols], access: read}
  y: {dtype: float32, shape: [rows, cols], access: write}
verification:
  tolerance: {atol: 1e-5, rtol: 1e-5}
