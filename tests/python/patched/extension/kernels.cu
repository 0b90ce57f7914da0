#include <ATen/ATen.h>
#include <ATen/cuda/CUDABlas.h>
#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/CUDAGeneratorImpl.h>
#include <c10/cuda/CUDAGuard.h>

#include <ATen/cuda/CUDAApplyUtils.cuh>
#include <ATen/cuda/CUDAGraphsUtils.cuh>
#include <ATen/native/cuda/KernelUtils.cuh>
#include <ATen/native/cuda/block_reduce.cuh>
#include <THC/THCAtomics.cuh>
#include <THC/THCDeviceUtils.cuh>

#include "kernels.h"

template <typename T>
__global__ void scaleKernel(at::PackedTensorAccessor32<T, 1> out, at::PackedTensorAccessor32<T, 1> in) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < in.size(0)) out[i] = in[i] * static_cast<T>(FACTOR);
}

at::Tensor scale(const at::Tensor& x) {
  TORCH_CHECK(x.is_cuda(), "x must be a CUDA tensor");
  const at::cuda::OptionalCUDAGuard guard(device_of(x));
  at::Tensor y = at::empty(x.sizes(), x.options().device(at::kCUDA));
  AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "scale", [&] {
    scaleKernel<<<at::cuda::ATenCeilDiv<int>(x.numel(), 64), 64, 0, at::cuda::getCurrentCUDAStream()>>>(
        y.packed_accessor32<scalar_t, 1>(), x.packed_accessor32<scalar_t, 1>());
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return y;
}

template <typename T>
__global__ void totalKernel(T* total, const T* x) {
  gpuAtomicAdd(total, x[threadIdx.x]);
}

at::Tensor total(const at::Tensor& x) {
  at::Tensor sum = at::empty({1}, x.options());
  AT_CUDA_CHECK(cudaMemsetAsync(sum.data_ptr(), 0, sum.nbytes()));
  AT_DISPATCH_ALL_TYPES_AND2(at::kHalf, at::kBFloat16, x.type(), "total", [&] {
    totalKernel<<<1, x.numel()>>>(sum.mutable_data_ptr<scalar_t>(), x.const_data_ptr<scalar_t>());
  });
  return sum;
}

__global__ void shiftKernel(float* out, const float* in, int count) {
  for (int i = 0; i < count; ++i) out[i] = in[i] + 1;
}

void shift(const at::Tensor& out, const at::Tensor& in, int64_t count) {
  shiftKernel<<<1, 1>>>(out.data_ptr<float>(), in.data_ptr<float>(), count);
}

void shiftAddresses(int64_t out, int64_t in, int64_t count) {
  shiftKernel<<<1, 1>>>(reinterpret_cast<float*>(out), reinterpret_cast<float*>(in), count);
}

at::Tensor shiftThroughScratch(const at::Tensor& x) {
  const at::cuda::CUDAStreamGuard guard(at::cuda::getStreamFromPool());
  const at::cuda::CUDAStream stream = at::cuda::getCurrentCUDAStream();
  TORCH_CHECK(stream != at::cuda::getDefaultCUDAStream());
  const at::DataPtr scratch = c10::cuda::CUDACachingAllocator::get()->allocate(x.nbytes());
  shiftKernel<<<1, 1, 0, stream>>>(static_cast<float*>(scratch.get()), x.data_ptr<float>(), x.numel());
  at::cuda::CUDAEvent event;
  event.record(stream);
  event.block(at::cuda::getDefaultCUDAStream());
  at::Tensor y = at::empty_like(x);
  AT_CUDA_CHECK(cudaMemcpyAsync(y.data_ptr(), scratch.get(), x.nbytes(), cudaMemcpyDeviceToDevice));
  return y;
}

__global__ void seedKernel(int64_t* out, at::PhiloxCudaState state) {
  const auto [seed, offset] = at::cuda::philox::unpack(state);
  *out = seed + offset;
}

at::Tensor seed(std::optional<at::Generator> given) {
  auto* generator =
      at::get_generator_or_default<at::CUDAGeneratorImpl>(given, at::cuda::detail::getDefaultCUDAGenerator());
  const std::lock_guard<std::mutex> lock(generator->mutex_);
  at::Tensor out = at::empty({}, at::dtype(at::kLong).device(at::kCUDA, 0));
  seedKernel<<<1, 1>>>(out.data_ptr<int64_t>(), generator->philox_cuda_state(4));
  return out;
}

at::Tensor square(const at::Tensor& x) {
  at::Tensor y = at::empty_like(x);
  const int n = x.size(0);
  at::cuda::blas::gemm<float>('n', 'n', n, n, n, 1, x.data_ptr<float>(), n, x.data_ptr<float>(), n, 0,
                              y.data_ptr<float>(), n);
  return y;
}

__global__ void assertKernel(int value) { CUDA_KERNEL_ASSERT(value > 0); }

void assertPositive(int64_t value) { assertKernel<<<1, 1>>>(value); }

__global__ void unsupportedKernel() { asm volatile("no.such.instruction;"); }

void launchUnsupported() { unsupportedKernel<<<1, 1>>>(); }

void launchEmptyGrid() {
  assertKernel<<<0, 1>>>(1);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}
