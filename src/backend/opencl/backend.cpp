#include "backend/opencl/backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "backend/device/failures.h"
#include "backend/opencl/api.h"
#include "backend/opencl/dialect.h"
#include "backend/portable/device.h"
#include "support/aligned_bytes.h"

namespace rewarp::opencl {
namespace {

constexpr std::string_view kMemoryOption = "opencl-memory";
constexpr size_t kAlignment = 256;

template <typename T>
T query(cl_device_id device, cl_device_info what) {
  T value{};
  check(api().clGetDeviceInfo(device, what, sizeof(T), static_cast<void*>(&value), nullptr), "clGetDeviceInfo");
  return value;
}

/// A platform with none answers with an error, and so does a loader with no platform.
std::vector<cl_device_id> allDevices() {
  cl_uint count = 0;
  if (api().clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS) count = 0;
  std::vector<cl_platform_id> platforms(count);
  if (count != 0) check(api().clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    if (api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    devices.resize(devices.size() + count);
    check(api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, &*(devices.end() - count), nullptr),
          "clGetDeviceIDs");
  }
  if (devices.empty()) device::unavailable("no OpenCL driver has a device", kRemedy);
  return devices;
}

bool isProcessor(cl_device_id device) {
  return (query<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
}

std::string nameOf(cl_device_id device) {
  return fmt::format(
      "{} ({} {})", queryText(api().clGetDeviceInfo, device, CL_DEVICE_NAME),
      queryText(api().clGetPlatformInfo, query<cl_platform_id>(device, CL_DEVICE_PLATFORM), CL_PLATFORM_NAME),
      queryText(api().clGetDeviceInfo, device, CL_DRIVER_VERSION));
}

/// The width of a warp is a query of OpenCL 3.0, which an older driver refuses.
machine::MachineShape shapeOf(cl_device_id device) {
  constexpr cl_device_info kPreferredGroupMultiple = 0x1067;
  size_t warp = 0;
  if (api().clGetDeviceInfo(device, kPreferredGroupMultiple, sizeof warp, &warp, nullptr) != CL_SUCCESS) warp = 0;
  return {.deviceName = queryText(api().clGetDeviceInfo, device, CL_DEVICE_NAME),
          .vendor = machine::vendorIn(queryText(api().clGetDeviceInfo, device, CL_DEVICE_VENDOR)),
          .tool = "opencl",
          .sms = machine::measured(query<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)),
          .warpSize = machine::measured(warp),
          .maxThreadsPerBlock = machine::measured(query<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
          .sharedBytesPerBlock = machine::measured(query<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE))};
}

class Buffer final : public device::Memory {
 public:
  /// Atomics on the last bytes take their whole word.
  Buffer(cl_context context, cl_command_queue queue, uint64_t size)
      : queue_(queue),
        buffer_(create("clCreateBuffer", api().clCreateBuffer, context, CL_MEM_READ_WRITE,
                       std::max(size, (size + 3) / 4 * 4), nullptr),
                api().clReleaseMemObject) {}

  cl_mem handle() const { return buffer_.get(); }
  uint64_t address() const override { return 0; }

  void write(uint64_t offset, std::span<const std::byte> bytes) override {
    check(
        api().clEnqueueWriteBuffer(queue_, handle(), CL_TRUE, offset, bytes.size(), bytes.data(), 0, nullptr, nullptr),
        "clEnqueueWriteBuffer");
  }

  void read(uint64_t offset, std::span<std::byte> bytes) override {
    check(api().clEnqueueReadBuffer(queue_, handle(), CL_TRUE, offset, bytes.size(), bytes.data(), 0, nullptr, nullptr),
          "clEnqueueReadBuffer");
  }

 private:
  cl_command_queue queue_;
  const Owned<cl_mem> buffer_;
};

class HostBuffer final : public device::Memory {
 public:
  explicit HostBuffer(uint64_t size) : bytes_(size, kAlignment) {}

  uint64_t address() const override { return reinterpret_cast<uintptr_t>(bytes_.data()); }
  void write(uint64_t offset, std::span<const std::byte> bytes) override {
    std::ranges::copy(bytes, bytes_.data() + offset);
  }
  void read(uint64_t offset, std::span<std::byte> bytes) override {
    std::copy_n(bytes_.data() + offset, bytes.size(), bytes.begin());
  }

 private:
  const AlignedBytes bytes_;
};

class Pipeline final : public portable::Pipeline {
 public:
  Pipeline(Owned<cl_kernel> kernel, cl_command_queue queue, const portable::Shader& shader, Passing passing)
      : kernel_(std::move(kernel)), queue_(queue), block_(shader.block), passing_(passing) {
    for (const ir::Parameter& parameter : shader.kernel.parameters)
      types_.push_back(shader.kernel.typeOf(parameter.value));
  }

  void dispatch(Dim3 grid, std::span<const portable::Operand> operands) override {
    const Owned<cl_event> done(enqueue(grid, operands), api().clReleaseEvent);
    cl_event event = done.get();
    check(api().clWaitForEvents(1, &event), "a launch");
  }

 private:
  cl_event enqueue(Dim3 grid, std::span<const portable::Operand> operands) {
    const std::scoped_lock lock(mutex_);
    cl_uint position = 0;
    const auto pass = [&](size_t size, const void* bytes) {
      check(api().clSetKernelArg(kernel_.get(), position++, size, bytes), "clSetKernelArg");
    };
    for (size_t i = 0; i < operands.size(); ++i) {
      if (types_[i] == ir::Type::Ptr && passing_ == Passing::BufferAndOffset) {
        cl_mem buffer = operands[i].memory != nullptr ? dynamic_cast<Buffer&>(*operands[i].memory).handle() : nullptr;
        pass(sizeof(cl_mem), static_cast<const void*>(&buffer));
      }
      pass(std::max(sizeOf(types_[i]), 4U), &operands[i].bits);
    }
    const std::array<size_t, 3> local{block_.x, block_.y, block_.z};
    const std::array<size_t, 3> global{local[0] * grid.x, local[1] * grid.y, local[2] * grid.z};
    cl_event event = nullptr;
    check(api().clEnqueueNDRangeKernel(queue_, kernel_.get(), 3, nullptr, global.data(), local.data(), 0, nullptr,
                                       &event),
          "clEnqueueNDRangeKernel");
    return event;
  }

  const Owned<cl_kernel> kernel_;
  cl_command_queue queue_;
  const Dim3 block_;
  const Passing passing_;
  std::vector<ir::Type> types_;
  std::mutex mutex_;
};

class Device final : public portable::Device {
 public:
  Device(cl_device_id device, bool usesHostMemory)
      : device_(device),
        usesHostMemory_(usesHostMemory),
        context_(create("clCreateContext", api().clCreateContext, nullptr, 1, &device, nullptr, nullptr)),
        launches_(create("clCreateCommandQueue", api().clCreateCommandQueue, context_, device, 0)),
        copies_(create("clCreateCommandQueue", api().clCreateCommandQueue, context_, device, 0)) {
    const std::string extensions = queryText(api().clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS);
    const auto sizes = query<std::array<size_t, 8>>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
    const auto limit = [](uint64_t size) { return static_cast<uint32_t>(std::min<uint64_t>(size, UINT32_MAX)); };
    target_ = standardTarget();
    target_.name = "this OpenCL device";
    target_.hasDoubles = extensions.find("cl_khr_fp64") != std::string::npos;
    target_.hasWideAtomics = extensions.find("cl_khr_int64_base_atomics") != std::string::npos;
    target_.maxBlock = {limit(sizes[0]), limit(sizes[1]), limit(sizes[2])};
    if (isProcessor(device)) {
      // PoCL's own loops over threads give wrong results; docs/portable.md has the ways.
      target_.serializesThreads = nameOf(device).find("Portable Computing Language") != std::string::npos;
      // A whole block's private memory is on the stack of one of the driver's threads.
      target_.maxPrivateBytes = 2048;
    }
    adopt(shapeOf(device));
    if ((query<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) {
      flags_ += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
  }

  std::string description() const override { return "OpenCL on " + nameOf(device_); }

  /// The bounds are those of OpenCL's specification, with the C library's added. It gives none for lgamma.
  Capabilities capabilities() const override {
    Capabilities result = portable::Device::capabilities();
    result.mathsUlps = 7;
    result.mathsUlpsByOp = {
        {"fmod", 0}, {"remainder", 0}, {"rsqrt", 3}, {"exp", 4},  {"exp2", 4},  {"log", 4},     {"log2", 4},
        {"sin", 5},  {"cos", 5},       {"pow", 17},  {"erf", 17}, {"erfc", 21}, {"tgamma", 25}, {"lgamma", UINT32_MAX}};
    result.hasAddresses = result.usesHostMemory = usesHostMemory_;
    return result;
  }

  std::unique_ptr<device::Memory> allocate(uint64_t size) override {
    if (usesHostMemory_) return std::make_unique<HostBuffer>(size);
    return std::make_unique<Buffer>(context_, copies_, size);
  }

  std::unique_ptr<portable::Pipeline> build(portable::Shader shader) override {
    const Passing passing = usesHostMemory_ ? Passing::Address : Passing::BufferAndOffset;
    const Source source = print(shader, passing);
    const char* text = source.text.c_str();
    const Owned<cl_program> program(
        create("clCreateProgramWithSource", api().clCreateProgramWithSource, context_, 1, &text, nullptr),
        api().clReleaseProgram);
    const cl_int status = api().clBuildProgram(program.get(), 1, &device_, flags_.c_str(), nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
      internalError("the OpenCL driver rejects the generated code: " +
                    queryText(api().clGetProgramBuildInfo, program.get(), device_, CL_PROGRAM_BUILD_LOG));
    }
    check(status, "clBuildProgram");
    Owned<cl_kernel> kernel(create("clCreateKernel", api().clCreateKernel, program.get(), source.entry.c_str()),
                            api().clReleaseKernel);
    return std::make_unique<Pipeline>(std::move(kernel), launches_, shader, passing);
  }

 private:
  cl_device_id device_;
  const bool usesHostMemory_;
  cl_context context_;
  cl_command_queue launches_;
  cl_command_queue copies_;
  std::string flags_ = "-cl-std=CL1.2 -w";
};

std::vector<device::Listing> list(const BackendOptions& /*options*/) {
  std::vector<device::Listing> listings;
  for (cl_device_id device : allDevices()) listings.push_back({nameOf(device), !isProcessor(device)});
  return listings;
}

/// A driver for the processor runs kernels in this process, on its addresses.
std::unique_ptr<device::Device> open(size_t index, const BackendOptions& options) {
  cl_device_id device = allDevices().at(index);
  const auto memory = options.find(kMemoryOption);
  if (memory != options.end() && memory->second != "device") {
    device::unavailable(fmt::format("{} is `{}`", kMemoryOption, memory->second),
                        "set it to `device`, or leave it out");
  }
  const bool sharesAddresses = isProcessor(device) && query<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE;
  return std::make_unique<Device>(device, sharesAddresses && memory == options.end());
}

}  // namespace

std::shared_ptr<Backend> createBackend() { return device::createBackend({"opencl", {kMemoryOption}, list, open}); }

std::string emit(const ir::Program& program, const EmitOptions& options, const machine::MachineShape* shape) {
  portable::Shader shader =
      portable::lower(program, portable::limitedTo(standardTarget(), shape), portable::variantOf(options));
  return print(shader, Passing::Buffer).text;
}

}  // namespace rewarp::opencl
