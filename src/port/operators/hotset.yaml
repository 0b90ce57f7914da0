# The signatures that `rewarp library lock` gives to the operators of CANN's ops-nn, ops-math and ops-transformer.
# The order is their rank. Types and chips come from each operator's own definition, so none are listed here.

- op: rms_norm
  family: reduction_norm
  paths: [norm/rms_norm]
  contract_signature:
    intent: {kind: reduce, subkind: rms_norm}
    inputs: [{name: x}, {name: gamma, absent: ones}]
    outputs: [{name: y}]
    set: {epsilon: $epsilon}

- op: layer_norm_v4
  family: reduction_norm
  paths: [norm/layer_norm_v4]
  contract_signature:
    intent: {kind: reduce, subkind: layer_norm}
    inputs: [{name: x}, {name: gamma, absent: none}, {name: beta, absent: none}]
    outputs: [{name: y}]
    set: {normalized_shape: $row_shape, epsilon: $epsilon}

- op: layer_norm_v3
  family: reduction_norm
  paths: [norm/layer_norm_v3]
  contract_signature:
    intent: {kind: reduce, subkind: layer_norm}
    inputs: [{name: x}, {name: gamma, absent: ones}, {name: beta, absent: zeros}]
    outputs: [{name: y}]
    set: {begin_norm_axis: $axis, begin_params_axis: $axis, epsilon: $epsilon}

- op: layer_norm
  family: reduction_norm
  paths: [norm/layer_norm]
  contract_signature:
    intent: {kind: reduce, subkind: layer_norm}
    inputs: [{name: x}, {name: gamma, absent: ones}, {name: beta, absent: zeros}]
    outputs: [{name: y}]
    set: {begin_norm_axis: $axis, begin_params_axis: $axis, epsilon: $epsilon}

- op: softmax_v2
  aliases: [softmax]
  family: softmax
  paths: [activation/softmax_v2]
  contract_signature:
    intent: {kind: reduce, subkind: softmax}
    inputs: [{name: x}]
    outputs: [{name: y}]
    set: {axes: "[-1]"}

- op: log_softmax_v2
  aliases: [log_softmax]
  family: softmax
  paths: [activation/log_softmax_v2]
  contract_signature:
    intent: {kind: reduce, subkind: log_softmax}
    inputs: [{name: logits}]
    outputs: [{name: logsoftmax}]
    set: {axes: "[-1]"}

- op: mat_mul_v3
  aliases: [matmul]
  family: matmul
  paths: [matmul/mat_mul_v3]
  contract_signature:
    intent: {kind: matmul, subkind: gemm}
    inputs: [{name: x1}, {name: x2}]
    outputs: [{name: y}]
    set: {transpose_x1: $transpose_a, transpose_x2: $transpose_b}

- op: batch_mat_mul_v3
  aliases: [batch_matmul, bmm]
  family: matmul
  paths: [matmul/batch_mat_mul_v3]
  contract_signature:
    intent: {kind: matmul, subkind: batched}
    inputs: [{name: x1}, {name: x2}]
    outputs: [{name: y}]
    set: {adj_x1: $transpose_a, adj_x2: $transpose_b}

- op: gemm_v3
  family: matmul
  paths: [matmul/gemm_v3]
  contract_signature:
    intent: {kind: matmul, subkind: gemm}
    inputs: [{name: a}, {name: b}, {name: c, absent: none}]
    outputs: [{name: y}]
    set: {alpha: $alpha, beta: $beta, transpose_a: $transpose_a, transpose_b: $transpose_b}

- op: prompt_flash_attention
  family: attention
  paths: [attention/prompt_flash_attention]
  contract_signature:
    - intent: {kind: attention, subkind: full}
      inputs: [{name: query}, {name: key}, {name: value}]
      outputs: [{name: attention_out}]
      set: {num_heads: $heads, scale_value: $scale, input_layout: $layout, atten_mask: none}
      note: its documentation limits the sizes of heads and sequences, which are not checked
    - intent: {kind: attention, subkind: causal}
      inputs: [{name: query}, {name: key}, {name: value}]
      outputs: [{name: attention_out}]
      set: {num_heads: $heads, scale_value: $scale, input_layout: $layout,
              sparse_mode: 2, atten_mask: the 2048 by 2048 causal mask}
      note: its documentation limits the sizes of heads and sequences, which are not checked

- op: relu
  family: activation
  paths: [activation/relu]
  contract_signature:
    intent: {kind: elementwise, subkind: relu}
    inputs: [{name: x}]
    outputs: [{name: y}]

- op: gelu
  family: activation
  paths: [activation/gelu]
  contract_signature:
    intent:
      kind: elementwise
      formulas:
        - f32(0.5) * x * (f32(1) + tanh(f32(0.7978845608028654) * (x + f32(0.044715) * x * x * x)))
    inputs: [{name: x}]
    outputs: [{name: y}]

- op: gelu_v2
  family: activation
  paths: [activation/gelu_v2]
  contract_signature:
    - intent:
        kind: elementwise
        formulas:
          - f32(0.5) * x * (f32(1) + erf(x * f32(0.7071067811865476)))
          - f32(0.5) * x * (f32(1) + erf(x / f32(1.4142135623730951)))
      inputs: [{name: x}]
      outputs: [{name: y}]
      set: {approximate: none}
    - intent:
        kind: elementwise
        formulas:
          - f32(0.5) * x * (f32(1) + tanh(f32(0.7978845608028654) * (x + f32(0.044715) * x * x * x)))
      inputs: [{name: x}]
      outputs: [{name: y}]
      set: {approximate: tanh}

- op: sigmoid
  family: activation
  paths: [activation/sigmoid]
  contract_signature:
    intent:
      kind: elementwise
      formulas:
        - f32(1) / (f32(1) + exp(fneg(x)))
    inputs: [{name: x}]
    outputs: [{name: y}]

- op: swish
  aliases: [silu]
  family: activation
  paths: [activation/swish]
  contract_signature:
    - intent:
        kind: elementwise
        formulas:
          - x / (f32(1) + exp(fneg(x)))
      inputs: [{name: x}]
      outputs: [{name: y}]
      set: {scale: 1}
    - intent:
        kind: elementwise
        parameters: [scale]
        formulas:
          - x / (f32(1) + exp(fneg(scale * x)))
      inputs: [{name: x}]
      outputs: [{name: y}]
      set: {scale: $scale}

- op: leaky_relu
  family: activation
  paths: [activation/leaky_relu]
  contract_signature:
    intent:
      kind: elementwise
      parameters: [slope]
      formulas:
        - fmax(x, f32(0)) + slope * fmin(x, f32(0))
        - select(flt(f32(0), x), x, slope * x)
        - select(fle(f32(0), x), x, slope * x)
        - select(flt(x, f32(0)), slope * x, x)
        - select(fle(x, f32(0)), slope * x, x)
    inputs: [{name: x}]
    outputs: [{name: y}]
    set: {negative_slope: $slope}

- op: relu6
  family: activation
  paths: [activation/relu6]
  contract_signature:
    intent:
      kind: elementwise
      formulas:
        - fmin(fmax(x, f32(0)), f32(6))
        - fmax(fmin(x, f32(6)), f32(0))
    inputs: [{name: x}]
    outputs: [{name: y}]

- op: squared_relu
  family: activation
  paths: [activation/squared_relu]
  contract_signature:
    intent:
      kind: elementwise
      formulas:
        - fmax(input, f32(0)) * fmax(input, f32(0))
    inputs: [{name: input}]
    outputs: [{name: output}]

- op: softplus
  family: activation
  paths: [activation/softplus]
  contract_signature:
    intent:
      kind: elementwise
      formulas:
        - log(f32(1) + exp(x))
        - log1p(exp(x))
    inputs: [{name: x}]
    outputs: [{name: y}]

- op: softsign
  family: activation
  paths: [activation/softsign]
  contract_signature:
    intent:
      kind: elementwise
      formulas:
        - x / (f32(1) + fabs(x))
    inputs: [{name: x}]
    outputs: [{name: y}]

- op: mish
  family: activation
  paths: [activation/mish]
  contract_signature:
    intent:
      kind: elementwise
      formulas:
        - x * tanh(log(f32(1) + exp(x)))
        - x * tanh(log1p(exp(x)))
    inputs: [{name: x}]
    outputs: [{name: y}]

- op: tanh
  family: activation
  paths: [math/tanh]
  contract_signature:
    intent: {kind: elementwise, subkind: tanh}
    inputs: [{name: x}]
    outputs: [{name: y}]

- op: silu_mul
  family: activation
  paths: [experimental/activation/silu_mul]
  contract_signature:
    intent:
      kind: elementwise
      formulas:
        - x / (f32(1) + exp(fneg(x))) * y
    inputs: [{name: x}, {name: y}]
    outputs: [{name: z}]
    note: the operator is one of its source's experiments

- op: cast
  family: conversion
  paths: [math/cast]
  contract_signature:
    intent: {kind: copy, subkind: cast}
    inputs: [{name: x}]
    outputs: [{name: y}]
    set: {dst_type: $dtype}
    note: rounding, and values that the new type cannot hold, are not compared

- op: tensor_move
  family: conversion
  paths: [conversion/tensor_move]
  contract_signature:
    intent: {kind: copy, subkind: copy}
    inputs: [{name: x}]
    outputs: [{name: y}]

- op: transpose
  aliases: [permute]
  family: conversion
  paths: [conversion/transpose]
  contract_signature:
    intent: {kind: transpose, subkind: permute, aliases: [2d_contiguous]}
    inputs: [{name: x}]
    outputs: [{name: y}]
    set: {perm: $permutation}

- op: reduce_sum
  family: reduction
  paths: [math/reduce_sum]
  contract_signature:
    intent: {kind: reduce, subkind: row_sum, aliases: [sum]}
    inputs: [{name: x}]
    outputs: [{name: y}]
    set: {axes: "[$axis]"}

- op: reduce_max
  family: reduction
  paths: [math/reduce_max]
  contract_signature:
    intent: {kind: reduce, subkind: row_max}
    inputs: [{name: x}]
    outputs: [{name: y}]
    set: {axes: "[$axis]"}

- op: add
  family: elementwise
  paths: [math/add]
  contract_signature:
    intent: {kind: elementwise, subkind: add}
    inputs: [{name: x1}, {name: x2}]
    outputs: [{name: y}]

- op: sub
  family: elementwise
  paths: [math/sub]
  contract_signature:
    intent: {kind: elementwise, subkind: sub}
    inputs: [{name: x1}, {name: x2}]
    outputs: [{name: y}]

- op: mul
  family: elementwise
  paths: [math/mul]
  contract_signature:
    intent: {kind: elementwise, subkind: mul}
    inputs: [{name: x1}, {name: x2}]
    outputs: [{name: y}]

- op: real_div
  family: elementwise
  paths: [math/real_div]
  contract_signature:
    intent: {kind: elementwise, subkind: div}
    inputs: [{name: x1}, {name: x2}]
    outputs: [{name: y}]

- op: maximum
  family: elementwise
  paths: [math/maximum]
  contract_signature:
    intent: {kind: elementwise, subkind: max}
    inputs: [{name: x1}, {name: x2}]
    outputs: [{name: y}]

- op: minimum
  family: elementwise
  paths: [math/minimum]
  contract_signature:
    intent: {kind: elementwise, subkind: min}
    inputs: [{name: x1}, {name: x2}]
    outputs: [{name: y}]

- op: axpy
  family: elementwise
  paths: [math/axpy]
  contract_signature:
    intent:
      kind: elementwise
      parameters: [alpha]
      formulas:
        - x1 + alpha * x2
    inputs: [{name: x1}, {name: x2}]
    outputs: [{name: y}]
    set: {alpha: $alpha}

- op: neg
  family: elementwise
  paths: [math/neg]
  contract_signature:
    intent: {kind: elementwise, subkind: neg}
    inputs: [{name: x}]
    outputs: [{name: y}]

- op: abs
  family: elementwise
  paths: [math/abs]
  contract_signature:
    intent: {kind: elementwise, subkind: abs}
    inputs: [{name: x}]
    outputs: [{name: y}]

- op: exp
  family: elementwise
  paths: [math/exp]
  contract_signature:
    intent: {kind: elementwise, subkind: exp}
    inputs: [{name: x}]
    outputs: [{name: y}]

- op: log
  family: elementwise
  paths: [math/log]
  contract_signature:
    intent: {kind: elementwise, subkind: log}
    inputs: [{name: x}]
    outputs: [{name: y}]

- op: sqrt
  family: elementwise
  paths: [math/sqrt]
  contract_signature:
    intent: {kind: elementwise, subkind: sqrt}
    inputs: [{name: x}]
    outputs: [{name: y}]

- op: rsqrt
  family: elementwise
  paths: [math/rsqrt]
  contract_signature:
    intent:
      kind: elementwise
      subkind: rsqrt
      formulas:
        - rsqrt(x)
    inputs: [{name: x}]
    outputs: [{name: y}]

- op: erf
  family: elementwise
  paths: [math/erf]
  contract_signature:
    intent: {kind: elementwise, subkind: erf}
    inputs: [{name: x}]
    outputs: [{name: y}]

- op: sin
  family: elementwise
  paths: [math/sin]
  contract_signature:
    intent: {kind: elementwise, subkind: sin}
    inputs: [{name: x}]
    outputs: [{name: y}]

- op: cos
  family: elementwise
  paths: [math/cos]
  contract_signature:
    intent: {kind: elementwise, subkind: cos}
    inputs: [{name: x}]
    outputs: [{name: y}]

- op: square
  family: elementwise
  paths: [math/square]
  contract_signature:
    intent:
      kind: elementwise
      formulas:
        - x * x
    inputs: [{name: x}]
    outputs: [{name: y}]

- op: reciprocal
  family: elementwise
  paths: [math/reciprocal]
  contract_signature:
    intent:
      kind: elementwise
      formulas:
        - f32(1) / x
    inputs: [{name: x}]
    outputs: [{name: y}]
