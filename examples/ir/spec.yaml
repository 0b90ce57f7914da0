version: 1
launch: {grid: ["ceil_div(n, 64)"], block: [64]}
symbols: {n: 1000, factor: 2.5}
tensors:
  x: {dtype: float32, shape: [n], access: read_write}
