.parts:
  - &in {dtype: float32, shape: [rows, cols], access: read}
  - &out {dtype: float32, shape: [rows, cols], access: write}
  - &threads {grid: ["ceil_div(rows, 4)"], block: [4]}
  - &two_warps {grid: [rows], block: [64]}
  - &softmax {launch: {grid: [rows], block: [32]}, symbols: {rows: 5, cols: 45}, tensors: {x: *in, y: *out}}
  - &registers {<<: *softmax, launch: {grid: ["ceil_div(rows, 2)"], block: [32, 2]}}
  - &rows {<<: *softmax, tensors: {x: *in, y: {<<: *out, shape: [rows]}}}
  - &whole {symbols: {n: 301}, tensors: {x: {<<: *in, shape: [n]}, y: {<<: *out, shape: [1]}}}

row_sum_interleaved: {intent: reduce.row_sum, answer: {y: x.sum(1)}, spec: *rows}
row_sum_kahan: {intent: reduce.row_sum, answer: {y: x.sum(1)}, spec: {<<: *rows, launch: *threads}}
row_sum_half_atomic:
  intent: reduce.row_sum
  answer: {y: y + x.sum(1)}
  spec:
    <<: *rows
    launch: {grid: ["ceil_div(cols, 32)", rows], block: [32]}
    tensors: {x: {<<: *in, dtype: float16}, y: {dtype: float32, shape: [rows], access: read_write}}
row_max_branch: {intent: reduce.row_max, answer: {y: x.max(1)}, spec: {<<: *rows, launch: *threads}}
row_max_two_level: {intent: reduce.row_max, answer: {y: x.max(1)}, spec: {<<: *rows, launch: *two_warps}}
sum_one_block:
  intent: reduce.sum
  answer: {y: x.sum(keepdims=True)}
  spec: {<<: *whole, launch: {grid: [1], block: [64], shared_memory: 256}}
sum_float4_atomic:
  intent: reduce.sum
  answer: {y: y + x.sum()}
  spec:
    <<: *whole
    launch: {grid: [2], block: [32]}
    tensors: {x: {<<: *in, shape: [n]}, y: {dtype: float32, shape: [1], access: read_write}}

row_mean: {resembles: reduce.row_sum, answer: {y: x.mean(1)}, spec: *rows}
row_max_from_zero: {resembles: reduce.row_max, answer: {y: "x.max(1, initial=0)"}, spec: *rows}
sum_repeats_last:
  resembles: reduce.sum
  answer: {y: "x.sum() + -n % 32 * x[-1:]"}
  spec: {<<: *whole, launch: {grid: [1], block: [32]}}

softmax_thread_per_row: {intent: reduce.softmax, answer: {y: softmax(x)}, spec: {<<: *softmax, launch: *threads}}
softmax_online_branch: {intent: reduce.softmax, answer: {y: softmax(x)}, spec: {<<: *softmax, launch: *threads}}
softmax_online_pairs: {intent: reduce.softmax, answer: {y: softmax(x)}, spec: *softmax}
softmax_exp2:
  intent: reduce.softmax
  answer: {y: softmax(x)}
  spec: {<<: *softmax, launch: *two_warps, tensors: {x: {<<: *in, dtype: float16}, y: {<<: *out, dtype: float16}}}
softmax_in_registers: {intent: reduce.softmax, answer: {y: softmax(x)}, spec: *registers}
softmax_unshifted: {intent: reduce.softmax, answer: {y: softmax(x)}, spec: *softmax}
log_softmax_in_registers: {intent: reduce.log_softmax, answer: {y: np.log(softmax(x))}, spec: *registers}
log_softmax_online: {intent: reduce.log_softmax, answer: {y: np.log(softmax(x))}, spec: {<<: *softmax, launch: *two_warps}}

softmax_with_epsilon:
  resembles: reduce.softmax
  answer: {y: "softmax(x) / (1 + 1e-6 * softmax(x).max(1, keepdims=True))"}
  spec: *softmax
log_softmax_with_floor: {resembles: reduce.log_softmax, answer: {y: "np.log(np.maximum(softmax(x), 1e-12))"}, spec: *softmax}
