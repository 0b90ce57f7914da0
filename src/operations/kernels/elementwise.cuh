#pragma once

#include "common.cuh"

__device__ inline float apply(unsigned op, float x) {
  switch (op) {
    case kNeg: return -x;
    case kAbs: return fabsf(x);
    case kSqrt: return sqrtf(x);
    case kExp: return expf(x);
    case kLog: return logf(x);
    case kSin: return sinf(x);
    case kCos: return cosf(x);
    case kTanh: return tanhf(x);
    case kSigmoid: return 1 / (1 + expf(-x));
    case kRelu: return x < 0 ? 0 : x;
    default: return 0.5f * x * erfcf(-0.70710678f * x);
  }
}

__global__ void unary(unsigned op, const float* x, float* y, unsigned n) {
  const unsigned i = threadIndex();
  if (i < n) y[i] = apply(op, x[i]);
}

__global__ void binary(unsigned op, const float* a, const float* b, float* y, unsigned n) {
  const unsigned i = threadIndex();
  if (i >= n) return;
  const float left = a[i], right = b[i];
  y[i] = op == kSub ? left - right : op == kMul ? left * right : op == kDiv ? left / right : combine(op, left, right);
}
