#include <ATen/autocast_mode.h>
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/extension.h>

#include "kernels.h"

namespace {

// Unlike TORCH_CHECK, this asks once, as a branch does.
#define EXPECT(condition) \
  if (!(condition)) throw std::runtime_error("line " + std::to_string(__LINE__) + ": " #condition)

void expectOnGpu(const at::Tensor& x) {
  EXPECT(x.is_cuda() && x.device().is_cuda() && x.type().is_cuda() && x.options().device().is_cuda());
  EXPECT(!x.is_cpu() && !x.device().is_cpu() && x.device() != at::kCPU && x.device().type() != at::kCPU);
  EXPECT(x.device().type() == at::kCUDA && x.device() == at::Device(at::kCUDA, 0) && x.device() == at::kCUDA);
  EXPECT(x.get_device() == 0 && x.device().index() == 0 && x.device().has_index());
  EXPECT(x.type().backend() == at::Backend::CUDA && x.type().device_type() == at::DeviceType::CUDA);
}

void checkDevices(const at::Tensor& x, at::Device given) {
  for (const at::Tensor& made :
       {x, x.cuda(), x.to(at::kCUDA), x.to("cuda:0"), x.to(given), x.pin_memory(), at::ones({1}, at::kCUDA),
        at::ones({1}, x.type()), at::ones({1}, at::CUDA(at::kFloat)), at::ones({1}, at::device(std::string("cuda"))),
        at::ones({1}, at::TensorOptions().device_index(0)), at::ones({1}, at::TensorOptions().pinned_memory(true)),
        torch::tensor({1, 2}, torch::kCUDA)}) {
    expectOnGpu(made);
  }
  EXPECT(x.to(x.device()).is_same(x) && x.cuda().is_same(x));
  EXPECT(x.cpu().data_ptr() != x.data_ptr() && x.to(at::kCPU).equal(x));
  EXPECT(at::Device("cpu").is_cpu() && at::Device(at::kCPU).type() == at::kCPU && at::ones({1}, at::kMeta).is_meta());
  EXPECT(torch::cuda::is_available() && at::hasCUDA() && at::cuda::device_count() == 1);
  EXPECT(at::cuda::getCurrentDeviceProperties()->major == 8 && at::cuda::warp_size() == 32);

  float local[] = {1, 2};
  const at::Tensor onHost = at::from_blob(local, {2}, at::kCPU);
  EXPECT(onHost.data_ptr() == local && onHost.cuda().data_ptr() != local && onHost.to(x.device()).data_ptr() != local);
  EXPECT(at::from_blob(x.data_ptr(), {1}, at::device({at::kCUDA, 0})).data_ptr() == x.data_ptr());

  const at::DeviceGuard anyDevice(x.device()), host(at::kCPU);
  const at::cuda::CUDAGuard byIndex(x.get_device());
  at::checkAllSameGPU("checkDevices", {{x, "x", 0}, {onHost, "y", 1}});
  at::checkDeviceType("checkDevices", {x}, at::kCUDA);
  x.record_stream(at::cuda::getCurrentCUDAStream());

  TORCH_CHECK(x.is_cpu());
  TORCH_CHECK(!x.is_cuda() && !x.type().is_cuda());
  TORCH_INTERNAL_ASSERT(x.device().type() == at::kCPU && x.device() == at::kCPU);
  expectOnGpu(x);
}

void requireCpuMatrix(const at::Tensor& x) { TORCH_CHECK(x.is_cpu() && x.dim() == 2, "x must be a matrix"); }

void failOnce() {
  int calls = 0;
  TORCH_CHECK(++calls > 1, "evaluated once");
}

at::Tensor onCpu(const at::Tensor& x) { return at::zeros_like(x); }

at::Tensor call(const char* name, const at::Tensor& x) {
  return c10::Dispatcher::singleton().findSchemaOrThrow(name, "").typed<decltype(scale)>().call(x);
}

struct Scale : torch::autograd::Function<Scale> {
  static at::Tensor forward(torch::autograd::AutogradContext*, const at::Tensor& x) {
    const at::AutoDispatchBelowADInplaceOrView below;
    return call("ported::layered", x);
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext*,
                                                 const torch::autograd::variable_list& gradients) {
    return {scale(gradients[0])};
  }
};

at::Tensor withAutograd(const at::Tensor& x) { return Scale::apply(x); }

at::Tensor withAutocast(const at::Tensor& x) {
  const c10::impl::ExcludeDispatchKeyGuard guard(c10::DispatchKey::Autocast);
  return call("ported::layered", at::autocast::cached_cast(at::kFloat, x));
}

}  // namespace

TORCH_LIBRARY(ported, m) {
  for (const char* name : {"cpu_first", "cpu_last", "cpu_elsewhere", "cpu_only", "by_type", "layered"}) {
    m.def((std::string(name) + "(Tensor x) -> Tensor").c_str());
  }
  m.def("composite", onCpu);
  m.impl("by_type", torch::kCUDA, scale);
  m.impl("by_type", torch::kCPU, onCpu);
}

TORCH_LIBRARY_IMPL(ported, CPU, m) { m.impl("cpu_first", onCpu).impl("cpu_only", onCpu); }
TORCH_LIBRARY_IMPL(ported, CUDA, m) {
  for (const char* name : {"cpu_first", "cpu_last", "cpu_elsewhere", "layered", "composite"}) m.impl(name, scale);
}
TORCH_LIBRARY_IMPL(ported, CPU, m) { m.impl("cpu_last", onCpu); }
TORCH_LIBRARY_IMPL(ported, Meta, m) { m.impl("cpu_first", onCpu); }
TORCH_LIBRARY_IMPL(ported, AutogradCUDA, m) { m.impl("layered", withAutograd); }
TORCH_LIBRARY_IMPL(ported, AutogradCPU, m) { m.impl("layered", onCpu); }
TORCH_LIBRARY_IMPL(ported, AutocastCPU, m) { m.impl("layered", onCpu); }
TORCH_LIBRARY_IMPL(ported, AutocastCUDA, m) { m.impl("layered", withAutocast); }

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("check_devices", checkDevices).def("require_cpu_matrix", requireCpuMatrix).def("fail_once", failOnce);
  m.def("scale", scale).def("total", total).def("square", square).def("seed", seed);
  m.def("shift", shift).def("shift_addresses", shiftAddresses).def("shift_through_scratch", shiftThroughScratch);
  m.def("assert_positive", assertPositive).def("launch_unsupported", launchUnsupported);
  m.def("launch_empty_grid", launchEmptyGrid);
}
