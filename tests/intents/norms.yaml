.parts:
  - &in {dtype: float32, shape: [rows, cols], access: read}
  - &out {dtype: float32, shape: [rows, cols], access: write}
  - &vector {dtype: float32, shape: [cols], access: read}
  - &threads {grid: ["ceil_div(rows, 4)"], block: [4]}
  - &two_warps {grid: [rows], block: [64]}
  - &plain {launch: {grid: [rows], block: [32]}, symbols: {rows: 5, cols: 45, eps: 1.0e-5}, tensors: {x: *in, y: *out}}
  - &weighted {<<: *plain, tensors: {x: *in, w: *vector, y: *out}}
  - &affine {<<: *plain, tensors: {x: *in, w: *vector, b: *vector, y: *out}}
  - &even {rows: 5, cols: 46, eps: 1.0e-5}
  - &half_weighted {x: {<<: *in, dtype: float16}, w: {<<: *vector, dtype: float16}, y: {<<: *out, dtype: float16}}

rms_norm_no_weight: {intent: reduce.rms_norm, answer: {y: "rms_norm(x, eps)"}, spec: {<<: *plain, launch: *threads}}
rms_norm_half2:
  intent: reduce.rms_norm
  answer: {y: "rms_norm(x, eps) * w"}
  spec: {launch: *two_warps, symbols: *even, tensors: *half_weighted}
rms_norm_reciprocal: {intent: reduce.rms_norm, answer: {y: "rms_norm(x, eps) * w"}, spec: *weighted}

layer_norm_with_statistics:
  intent: reduce.layer_norm
  answer: {y: "layer_norm(x, eps) * w + b", mean: x.mean(1), rstd: (x.var(1) + eps) ** -0.5}
  spec:
    <<: *plain
    launch: *threads
    tensors: {x: *in, w: *vector, b: *vector, y: *out, mean: {<<: *out, shape: [rows]}, rstd: {<<: *out, shape: [rows]}}
layer_norm_two_moments:
  intent: reduce.layer_norm
  answer: {y: "layer_norm(x, eps) * w + b"}
  spec: {<<: *affine, launch: *two_warps}
layer_norm_welford: {intent: reduce.layer_norm, answer: {y: "layer_norm(x, eps) * w + b"}, spec: *affine}
layer_norm_no_affine: {intent: reduce.layer_norm, answer: {y: "layer_norm(x, eps)"}, spec: {<<: *plain, launch: *threads}}
layer_norm_half2:
  intent: reduce.layer_norm
  answer: {y: "layer_norm(x, eps) * w + b"}
  spec: {<<: *plain, symbols: *even, tensors: {<<: *half_weighted, b: {<<: *vector, dtype: float16}}}

rms_norm_epsilon_outside:
  resembles: reduce.rms_norm
  answer: {y: "x / (np.sqrt((x * x).mean(1, keepdims=True)) + eps) * w"}
  spec: *weighted
l2_normalize: {resembles: reduce.rms_norm, answer: {y: "x / np.sqrt((x * x).sum(1, keepdims=True) + eps)"}, spec: *plain}
layer_norm_sample_variance:
  resembles: reduce.layer_norm
  answer: {y: "(x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, ddof=1, keepdims=True) + eps)"}
  spec: {<<: *plain, launch: *threads}
layer_norm_counts_padding:
  resembles: reduce.layer_norm
  answer: {y: "layer_norm(x, eps + (64 - cols) / cols * x.mean(1, keepdims=True) ** 2)"}
  spec: {<<: *plain, launch: *two_warps}
