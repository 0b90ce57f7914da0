.parts:
  - &in {dtype: float32, shape: [H, T, 4], access: read}
  - &out {dtype: float32, shape: [H, T, 4], access: write}
  - &naive {launch: {grid: [H], block: [16]}, symbols: {H: 2, T: 11, scale: 0.5}, tensors: {Q: *in, K: *in, V: *in, O: *out}}
  - &tiled {<<: *naive, launch: {grid: ["ceil_div(T, 4)", H], block: [4]}}
  - &full {O: softmax(Q @ K.mT * scale) @ V}
  - &causal {O: "softmax(Q @ K.mT * scale, np.tri(T)) @ V"}

attention_naive: {intent: attention.full, answer: *full, spec: *naive}
attention_tiled: {intent: attention.full, answer: *full, spec: *tiled}
attention_warp_per_query:
  intent: attention.full
  answer: *full
  spec:
    launch: {grid: [T, H], block: [32]}
    symbols: {H: 2, T: 3, S: 13, scale: 0.3}
    tensors: {Q: *in, K: {<<: *in, shape: [H, S, 4]}, V: {<<: *in, shape: [H, S, 4]}, O: *out}
causal_by_mask: {intent: attention.causal, answer: *causal, spec: *naive}
causal_tiled: {intent: attention.causal, answer: *causal, spec: *tiled}
causal_packed_online:
  intent: attention.causal
  answer:
    O: >-
      np.einsum('hts,shd->thd', softmax(np.einsum('thd,shd->hts', qkv[:, 0], qkv[:, 1]) / 2, np.tri(T)), qkv[:, 2])
  spec:
    launch: {grid: [T], block: [4, H]}
    symbols: {H: 2, T: 7}
    tensors: {qkv: {<<: *in, shape: [T, 3, H, 4]}, O: {<<: *out, shape: [T, H, 4]}}

attention_soft_capped:
  resembles: attention
  answer: {O: softmax(50 * np.tanh(Q @ K.mT * scale / 50)) @ V}
  spec: *naive
causal_sliding_window:
  resembles: attention
  answer: {O: "softmax(Q @ K.mT * scale, np.tri(T) - np.tri(T, k=-10)) @ V"}
  spec: *naive
causal_sees_next: {resembles: attention, answer: {O: "softmax(Q @ K.mT * scale, np.tri(T, k=1)) @ V"}, spec: *naive}
