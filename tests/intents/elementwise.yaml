.parts:
  - &in {dtype: float32, shape: [n], access: read}
  - &out {dtype: float32, shape: [n], access: write}
  - &half {dtype: float16, shape: [n], access: read}
  - &half_out {dtype: float16, shape: [n], access: write}
  - &unary {launch: {grid: ["ceil_div(n, 32)"], block: [32]}, symbols: {n: 141}, tensors: {x: *in, y: *out}}
  - &binary {<<: *unary, tensors: {a: *in, b: *in, y: *out}}
  - &striding {grid: [2], block: [32]}
  - &transpose
    launch: {grid: ["ceil_div(rows * cols, 32)"], block: [32]}
    symbols: {rows: 13, cols: 19}
    tensors: {x: {<<: *in, shape: [rows, cols]}, y: {<<: *out, shape: [cols, rows]}}

add_unrolled:
  intent: elementwise.add
  answer: {y: a + b}
  spec: {<<: *binary, launch: {grid: ["ceil_div(n, 128)"], block: [32]}}
sub_packed_with_tail:
  intent: elementwise.sub
  answer: {y: a - b}
  spec: {<<: *binary, launch: {grid: ["ceil_div(n, 128)"], block: [32]}}
add_half2:
  intent: elementwise.add
  answer: {y: a + b}
  spec: {<<: *binary, symbols: {n: 94}, tensors: {a: *half, b: *half, y: *half_out}}
add_integers:
  intent: elementwise.add
  answer: {y: a + b}
  spec:
    <<: *binary
    launch: *striding
    tensors: {a: {<<: *in, dtype: int32}, b: {<<: *in, dtype: int32}, y: {<<: *out, dtype: int32}}
add_bias_in_place:
  intent: elementwise
  answer: {y: y + bias}
  spec:
    launch: *striding
    symbols: {rows: 7, cols: 19}
    tensors: {y: {dtype: float32, shape: [rows, cols], access: read_write}, bias: {<<: *in, shape: [cols]}}
outer_product:
  intent: elementwise
  answer: {y: "np.outer(u, v)"}
  spec:
    launch: {grid: ["ceil_div(cols, 8)", "ceil_div(rows, 4)"], block: [8, 4]}
    symbols: {rows: 7, cols: 19}
    tensors: {u: {<<: *in, shape: [rows]}, v: {<<: *in, shape: [cols]}, y: {<<: *out, shape: [rows, cols]}}
channel_affine:
  intent: elementwise.fused
  answer: {y: "x * scale[:, None] + shift[:, None]"}
  spec:
    launch: {grid: ["ceil_div(images * channels * pixels, 32)"], block: [32]}
    symbols: {images: 3, channels: 5, pixels: 7}
    tensors:
      x: {<<: *in, shape: [images, channels, pixels]}
      scale: {<<: *in, shape: [channels]}
      shift: {<<: *in, shape: [channels]}
      y: {<<: *out, shape: [images, channels, pixels]}
relu_branch: {intent: elementwise.relu, answer: {y: "np.maximum(x, 0)"}, spec: *unary}
relu_fmax: {intent: elementwise.relu, answer: {y: "np.maximum(x, 0)"}, spec: {<<: *unary, launch: *striding}}
negate: {intent: elementwise.neg, answer: {y: -x}, spec: *unary}
exponential: {intent: elementwise.exp, answer: {y: np.exp(x)}, spec: *unary}
softplus_threshold: {intent: elementwise.fused, answer: {y: "np.where(x > 0.5, x, np.log1p(np.exp(x)))"}, spec: *unary}
silu_and_mul:
  intent: elementwise.fused
  answer: {y: "x[:, 0] / (1 + np.exp(-x[:, 0])) * x[:, 1]"}
  spec:
    launch: {grid: [rows], block: [32]}
    symbols: {rows: 3, cols: 45}
    tensors:
      x: {dtype: bfloat16, shape: [rows, 2, cols], access: read}
      y: {dtype: bfloat16, shape: [rows, cols], access: write}

copy_int4: {intent: copy.copy, answer: {y: x}, spec: {<<: *unary, launch: {grid: [1], block: [32]}}}
copy_half_uint4:
  intent: copy.copy
  answer: {y: x}
  spec: {launch: *striding, symbols: {n: 296}, tensors: {x: *half, y: *half_out}}
copy_through_shared: {intent: copy.copy, answer: {y: x}, spec: *unary}
cast_to_half: {intent: copy.cast, answer: {y: x}, spec: {<<: *unary, tensors: {x: *in, y: *half_out}}}
cast_from_bfloat162:
  intent: copy.cast
  answer: {y: x}
  spec: {launch: *striding, symbols: {n: 142}, tensors: {x: {<<: *in, dtype: bfloat16}, y: *out}}

transpose_flat: {intent: transpose.2d_contiguous, answer: {y: x.T}, spec: *transpose}
transpose_swizzled:
  intent: transpose.2d_contiguous
  answer: {y: x.T}
  spec: {<<: *transpose, launch: {grid: ["ceil_div(cols, 8)", "ceil_div(rows, 8)"], block: [8, 4]}}
merge_heads:
  intent: transpose.permute
  answer: {y: "x.transpose(0, 2, 1, 3)"}
  spec:
    launch: {grid: ["ceil_div(B * H * T * D, 32)"], block: [32]}
    symbols: {B: 2, H: 3, T: 7, D: 5}
    tensors: {x: {<<: *in, shape: [B, H, T, D]}, y: {<<: *out, shape: [B, T, H, D]}}
channels_last:
  intent: transpose.permute
  answer: {y: "x.transpose(0, 2, 1)"}
  spec:
    launch: {grid: [pixels, images], block: [4]}
    symbols: {images: 3, channels: 5, pixels: 7}
    tensors: {x: {<<: *in, shape: [images, channels, pixels]}, y: {<<: *out, shape: [images, pixels, channels]}}

add_saturating: {resembles: elementwise.add, answer: {y: "np.minimum(a + b, 65504)"}, spec: *binary}
relu_six: {resembles: elementwise.relu, answer: {y: "np.clip(x, 0, 6)"}, spec: *unary}
copy_without_nan: {resembles: copy, answer: {y: "np.where(np.isnan(x), 0, x)"}, spec: *unary}
copy_through_half: {resembles: copy.copy, answer: {y: x.astype(np.float16)}, spec: *unary}
rotate_quarter_turn: {resembles: transpose, answer: {y: "x[::-1].T"}, spec: *transpose}
