.parts:
  - &in {dtype: float32, shape: [rows, cols], access: read}
  - &out {dtype: float32, shape: [rows, cols], access: write}
  - &vector {dtype: float32, shape: [cols], access: read}
  - &blocks {launch: {grid: [rows], block: [64]}, symbols: {rows: 5, cols: 77, eps: 1.0e-5}, tensors: {x: *in, y: *out}}
  - &warps {<<: *blocks, launch: {grid: ["ceil_div(rows, 2)"], block: [64]}}

softmax_cub: {intent: reduce.softmax, answer: {y: softmax(x)}, spec: *blocks}
rms_norm_cub:
  intent: reduce.rms_norm
  answer: {y: "rms_norm(x, eps) * w"}
  spec: {<<: *blocks, tensors: {x: *in, w: *vector, y: *out}}
softmax_groups: {intent: reduce.softmax, answer: {y: softmax(x)}, spec: *warps}
layer_norm_groups:
  intent: reduce.layer_norm
  answer: {y: "layer_norm(x, eps) * w + b"}
  spec: {<<: *warps, tensors: {x: *in, w: *vector, b: *vector, y: *out}, arguments: {mean: null}}
