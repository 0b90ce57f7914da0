#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string_view>
#include <type_traits>

#include "backend/device/library.h"

namespace rewarp::opencl {

inline constexpr const char* kRemedy =
    "install an OpenCL driver: your GPU's, or for the processor Debian's pocl-opencl-icd";

struct Api {
  const device::Library library{"libOpenCL.so.1", kRemedy};

  REWARP_IMPORT(clBuildProgram);
  REWARP_IMPORT(clCreateBuffer);
  REWARP_IMPORT(clCreateCommandQueue);
  REWARP_IMPORT(clCreateContext);
  REWARP_IMPORT(clCreateKernel);
  REWARP_IMPORT(clCreateProgramWithSource);
  REWARP_IMPORT(clEnqueueNDRangeKernel);
  REWARP_IMPORT(clEnqueueReadBuffer);
  REWARP_IMPORT(clEnqueueWriteBuffer);
  REWARP_IMPORT(clGetDeviceIDs);
  REWARP_IMPORT(clGetDeviceInfo);
  REWARP_IMPORT(clGetPlatformIDs);
  REWARP_IMPORT(clGetPlatformInfo);
  REWARP_IMPORT(clGetProgramBuildInfo);
  REWARP_IMPORT(clReleaseEvent);
  REWARP_IMPORT(clReleaseKernel);
  REWARP_IMPORT(clReleaseMemObject);
  REWARP_IMPORT(clReleaseProgram);
  REWARP_IMPORT(clSetKernelArg);
  REWARP_IMPORT(clWaitForEvents);
};

/// Loads the driver at the first call.
const Api& api();

/// Throws unless the status is success.
void check(cl_int status, std::string_view call);

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

/// Calls a function that returns its status through its last parameter.
template <typename Function, typename... Arguments>
auto create(std::string_view call, Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto handle = function(arguments..., &status);
  check(status, call);
  return handle;
}

/// Calls a function that gives a string, or its size.
template <typename Function, typename... Arguments>
std::string queryText(Function function, Arguments... arguments) {
  size_t size = 0;
  check(function(arguments..., 0, nullptr, &size), "a query of OpenCL");
  std::string text(size, '\0');
  check(function(arguments..., size, text.data(), nullptr), "a query of OpenCL");
  return text.substr(0, text.find('\0'));
}

}  // namespace rewarp::opencl
