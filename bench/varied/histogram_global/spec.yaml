version: 1
source: {files: [kernel.cu], entry: histogram_global}
launch: {grid: ["ceil_div(n, 256)"], block: [256]}
symbols: {n: 2097152, bins: 1024}
tensors:
  keys: {dtype: int32, shape: [n], access: read, init: {range: [0, bins]}}
  counts: {dtype: int32, shape: [bins], access: read_write}
verification:
  tolerance: {atol: 0, rtol: 0}
