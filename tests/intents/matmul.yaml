.parts:
  - &A {dtype: float32, shape: [M, K], access: read}
  - &B {dtype: float32, shape: [K, N], access: read}
  - &C {dtype: float32, shape: [M, N], access: write}
  - &At {<<: *A, shape: [K, M]}
  - &Bt {<<: *B, shape: [N, K]}
  - &updated {dtype: float32, shape: [M, N], access: read_write}
  - &bias {dtype: float32, shape: [N], access: read}
  - &sizes {M: 11, N: 13, K: 19, alpha: 1.5, beta: -0.75}
  - &gemm {launch: {grid: ["ceil_div(N, 8)", "ceil_div(M, 8)"], block: [8, 8]}, symbols: *sizes, tensors: {A: *A, B: *B, C: *C}}
  - &batched
    symbols: {batch: 3, M: 5, N: 7, K: 9, alpha: 0.25}
    tensors: {A: {<<: *A, shape: [batch, M, K]}, B: {<<: *B, shape: [batch, K, N]}, C: {<<: *C, shape: [batch, M, N]}}

gemm_alpha_beta:
  intent: matmul.gemm
  answer: {C: alpha * A @ B + beta * C}
  spec: {<<: *gemm, launch: {grid: ["ceil_div(M, 8)", "ceil_div(N, 8)"], block: [64]}, tensors: {A: *A, B: *B, C: *updated}}
gemm_column_major:
  intent: matmul.gemm
  answer: {C: A @ B}
  spec:
    launch: {grid: ["ceil_div(M, 8)", "ceil_div(N, 8)"], block: [8, 8]}
    symbols: {<<: *sizes, lda: 12, ldb: 23, ldc: 16}
    tensors: {A: {<<: *A, stride: [1, lda]}, B: {<<: *B, stride: [1, ldb]}, C: {<<: *C, stride: [1, ldc]}}
gemm_transposed_a:
  intent: matmul.gemm
  answer: {C: A.T @ B}
  spec: {<<: *gemm, launch: {grid: [2], block: [32]}, tensors: {A: *At, B: *B, C: *C}}
gemm_transposed_b_warp:
  intent: matmul.gemm
  answer: {C: A @ B.T}
  spec:
    launch: {grid: [N, M], block: [32]}
    symbols: {M: 3, N: 5, K: 45}
    tensors: {A: {<<: *A, dtype: float16}, B: {<<: *Bt, dtype: float16}, C: {<<: *C, dtype: float16}}
gemm_transposed_both_split:
  intent: matmul.gemm
  answer: {C: C + A.T @ B.T}
  spec: {<<: *gemm, launch: {grid: ["ceil_div(N, 8)", "ceil_div(M, 8)", 3], block: [8, 8]}, tensors: {A: *At, B: *Bt, C: *updated}}
gemm_double_buffered: {intent: matmul.gemm, answer: {C: A @ B}, spec: *gemm}
gemm_vectorized:
  intent: matmul.gemm
  answer: {C: alpha * A @ B + beta * C}
  spec:
    launch: {grid: [N / 16, M / 16], block: [16]}
    symbols: {<<: *sizes, M: 16, N: 32, K: 12}
    tensors: {A: *A, B: *B, C: *updated}
gemm_wmma:
  intent: matmul.gemm
  answer: {C: A @ B.T}
  spec:
    launch: {grid: [N / 16, M / 16], block: [32]}
    symbols: {M: 16, N: 32, K: 48}
    tensors: {A: {<<: *A, dtype: float16}, B: {<<: *Bt, dtype: float16}, C: *C}
batched_flat:
  intent: matmul.batched
  answer: {C: alpha * A @ B}
  spec: {<<: *batched, launch: {grid: ["ceil_div(batch * M * N, 32)"], block: [32]}}
batched_row_in_shared:
  intent: matmul.batched
  answer: {C: A @ B}
  spec: {<<: *batched, launch: {grid: [M, batch], block: [4], shared_memory: K * 4}}
linear_bias_relu:
  intent: composite.fused
  resembles: matmul.gemm
  answer: {C: "np.maximum(A @ B.T + bias, 0)"}
  spec: {<<: *gemm, tensors: {A: *A, B: *Bt, bias: *bias, C: *C}}
gemm_bias_gelu:
  intent: composite.fused
  resembles: matmul.gemm
  answer: {C: gelu(A @ B + bias)}
  spec: {<<: *gemm, tensors: {A: *A, B: *B, bias: *bias, C: *C}}

gemm_lower_triangle: {resembles: matmul, answer: {C: np.tril(A) @ B}, spec: *gemm}
gemm_min_plus: {resembles: matmul, answer: {C: "(A[:, :, None] + B).min(1)"}, spec: *gemm}
