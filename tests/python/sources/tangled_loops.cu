// A generated kernel with jumps out of nested loops, which PoCL 7.1 gets wrong unless it is two calls below the entry.
#include <cstdio>
__global__ void k6(unsigned* out, unsigned n) {
  const unsigned N = 35;
  __shared__ unsigned sh[N], own[N], acc;
  extern __shared__ unsigned dy[];
  unsigned t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z), w = t / 32,
           wn = min(32u, N - w * 32), m = wn == 32 ? ~0u : (1u << wn) - 1, a = t * 7 + n, b = t ^ 5, c = blockIdx.x,
           u = n + blockIdx.x;
  unsigned *o = out + (blockIdx.x * N + t) * 4, l[4], *p = l, *q = l + 1;
  unsigned short h[8];
  for (int i = 0; i < 4; i++) l[i] = i + t;
  for (int i = 0; i < 8; i++) h[i] = i * t;
  sh[t] = t;
  dy[t] = t + 1;
  own[t] = 3;
  if (t == 0) acc = 0;
  __syncthreads();
  for (unsigned i1 = 0, ei1 = u % 3 + 1; i1 < ei1; i1++) {
    for (unsigned i2 = 0, ei2 = (w + u) % 3 + 1; i2 < ei2; i2++) {
      a += __shfl_up_sync(m, (a + *q), 1);
    }
    if (((blockIdx.x + 0) % 2 == 0)) {
      b += __shfl_sync(m, ((threadIdx.y ^ a) | (i1 ^ threadIdx.y)), (b + c) % wn);
      if (((u + 1) % 3 == 0)) {
        c += (l[1 % 4] - c);
        break;
      }
    }
    if (((w + i1) % 2)) {
      sh[t] = a;
      __syncwarp(m);
      a += sh[w * 32 + (t + 1) % wn];
      __syncwarp(m);
    } else {
      a += __shfl_sync(m, ((b * c) | (*p ^ l[1 % 4])), (threadIdx.x ^ threadIdx.x) % wn);
      l[(*p ^ l[t % 4]) % 4] = ((b + b) + (threadIdx.x - *p));
      l[(*q ^ 7) % 4] = ((c ^ *q) + a);
      *p += (u * *q);
    }
  }
  *q ^= b;
  u += __syncthreads_count(((l[a % 4] | n) | blockIdx.x) & 1);
  if (((u + 0) % 2 == 0)) {
    if (((u + 1) % 3 == 0)) {
      if ((t >= 24)) {
        *p += (b * 7);
      }
      b ^= __ballot_sync(m, (t != 0));
      if (((u + 2) % 3 == 0)) {
        __syncthreads();
        u = u * 3 + 1;
        atomicAdd(&acc, ((threadIdx.x ^ 2) + threadIdx.y));
        __syncthreads();
        u ^= acc;
        __syncthreads();
        u += __syncthreads_count(((2 | c) | (*q ^ l[a % 4])) & 1);
      } else {
        a += __shfl_sync(m, ((n - threadIdx.x) ^ 8), (u + c) % wn);
      }
      for (unsigned i3 = 0, ei3 = (w + u) % 3 + 1; i3 < ei3; i3++) {
        sh[t] = a;
        __syncwarp(m);
        c += sh[w * 32 + (t + 1) % wn];
        __syncwarp(m);
        b += __shfl_sync(m, ((c * t) + l[a % 4]), (7 | threadIdx.x) % wn);
        {
          unsigned z = a;
          a = b;
          b = c;
          c = z;
        }
        if (((w + n) % 2)) {
          a += (b + *q);
          break;
        }
      }
    } else {
      if (((n + 0) % 2 == 0)) {
        __syncthreads();
        u += sh[blockIdx.x % N];
        __syncthreads();
      } else {
        b += __syncthreads_or((t != 0));
        sh[t] = ((t - l[u % 4]) + ((unsigned)h[(b & 7)] | l[u % 4]));
        __syncthreads();
        b += sh[(t + 17) % N];
        __syncthreads();
        atomicAdd(&acc, ((t + (unsigned)h[(b & 7)]) - b));
        __syncthreads();
        u ^= acc;
        __syncthreads();
        dy[t] = ((u * *q) | (unsigned)h[(b & 7)]);
        __syncthreads();
        c += dy[n % N];
        __syncthreads();
      }
    }
  } else {
    for (unsigned i4 = 0, ei4 = u % 3 + 1; i4 < ei4; i4++) {
      if (((u + 0) % 2 == 0)) {
        a += (u + n);
        continue;
      }
      __syncthreads();
      u += sh[u % N];
      __syncthreads();
      __syncthreads();
      u += sh[u % N];
      __syncthreads();
    }
  }
  if (((u + 2) % 3 == 0)) {
    h[l[1 % 4] & 7] = (l[a % 4] * threadIdx.y);
    u = u * 3 + 1;
  } else {
    u += __syncthreads_count(((*p + threadIdx.y) | (c ^ l[u % 4])) & 1);
    if (((threadIdx.y - t) % 3 == 0)) {
      for (unsigned i5 = 0, ei5 = (c + 0) % 3 + 0; i5 < ei5; i5++) {
        h[a & 7] = (b + c);
        if ((threadIdx.x < 2)) {
          c += (6 + t);
          break;
        }
        if (t == 0) {
          a += (*q + threadIdx.x);
          continue;
        }
      }
    }
  }
  u = u * 3 + 1;
  __syncthreads();
  o[0] = a + 3 * b + 5 * c + u + l[a % 4] + h[b & 7] + *p;
}

#define RUN(k, x, y, z)                                 \
  {                                                     \
    cudaMemset(d, 0, sizeof h);                         \
    k<<<3, dim3(x, y, z), x * y * z * 4>>>(d, 5);       \
    int e = cudaDeviceSynchronize();                    \
    cudaMemcpy(h, d, sizeof h, cudaMemcpyDeviceToHost); \
    unsigned s = 0;                                     \
    for (auto v : h) s = s * 31 + v;                    \
    printf(#k " %d %x\n", e, s);                        \
    fflush(stdout);                                     \
  }
int main() {
  unsigned *d, h[2048];
  cudaMalloc(&d, sizeof h);
  RUN(k6, 5, 7, 1);
}
