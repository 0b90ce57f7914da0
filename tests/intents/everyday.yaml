.parts:
  - &in {dtype: float32, shape: [rows, cols], access: read}
  - &out {dtype: float32, shape: [rows, cols], access: write}
  - &rows {launch: {grid: [rows], block: [32]}, symbols: {rows: 5, cols: 45}, tensors: {x: *in, y: *out}}
  - &weighted
    <<: *rows
    symbols: {rows: 5, cols: 45, eps: 1.0e-5}
    tensors: {x: *in, w: {<<: *in, shape: [cols]}, y: *out}
  - &sum
    launch: {grid: [4], block: [32]}
    symbols: {n: 100}
    tensors: {x: {<<: *in, shape: [n]}, y: {dtype: float32, shape: [1], access: read_write}}
  - &gemm
    launch: {grid: [M], block: [N]}
    symbols: {M: 5, N: 6, K: 7}
    tensors: {A: {<<: *in, shape: [M, K]}, B: {<<: *in, shape: [K, N]}, C: {<<: *out, shape: [M, N]}}

softmax_online_isinf: {intent: reduce.softmax, answer: {y: softmax(x)}, spec: *rows}
softmax_kept_in_output: {intent: reduce.softmax, answer: {y: softmax(x)}, spec: *rows}
softmax_by_log_sum: {intent: reduce.softmax, answer: {y: softmax(x)}, spec: *rows}
rms_norm_root_of_reciprocal: {intent: reduce.rms_norm, answer: {y: "rms_norm(x, eps) * w"}, spec: *weighted}
layer_norm_in_doubles: {intent: reduce.layer_norm, answer: {y: "layer_norm(x, eps) * w"}, spec: *weighted}
sum_skips_zero_atomics: {intent: reduce.sum, answer: {y: y + x.sum()}, spec: *sum}
sum_skips_negative_atomics: {resembles: reduce.sum, answer: {y: "y + np.maximum(x, 0).sum()"}, spec: *sum}
row_max_few_columns:
  intent: reduce.row_max
  answer: {y: x.max(1)}
  spec: {launch: {grid: [rows], block: [128]}, symbols: {rows: 5, cols: 9}, tensors: {x: *in, y: {<<: *out, shape: [rows]}}}
gemm_tests_beta:
  intent: matmul.gemm
  answer: {C: alpha * A @ B}
  spec: {<<: *gemm, symbols: {M: 5, N: 6, K: 7, alpha: 1.5, beta: 0.0}}
gemm_kept_in_output: {intent: matmul.gemm, answer: {C: A @ B}, spec: *gemm}
attention_packed:
  intent: attention.full
  answer: {O: "softmax(qkv[:, 0] @ qkv[:, 1].T / 2) @ qkv[:, 2]"}
  spec:
    launch: {grid: [T], block: [4]}
    symbols: {T: 7}
    tensors: {qkv: {<<: *in, shape: [T, 3, 4]}, O: {<<: *out, shape: [T, 4]}}
causal_with_log_sum:
  intent: attention.causal
  answer:
    O: softmax(Q @ K.T / 5**0.5, np.tri(rows)) @ V
    L: np.log((np.exp(Q @ K.T / 5**0.5) * np.tri(rows)).sum(1))
  spec:
    launch: {grid: [rows], block: [cols]}
    symbols: {rows: 7, cols: 5, D: 5}
    tensors: {Q: *in, K: *in, V: *in, O: *out, L: {<<: *out, shape: [rows]}}
softmax_with_log_sum:
  intent: reduce.softmax
  answer: {y: softmax(x), L: np.log(np.exp(x).sum(1))}
  spec: {<<: *rows, tensors: {x: *in, y: *out, L: {<<: *out, shape: [rows]}}}
softmax_tests_its_sum: {intent: reduce.softmax, answer: {y: softmax(x)}, spec: *rows}
