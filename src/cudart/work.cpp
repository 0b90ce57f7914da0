#include "cudart/work.h"

#include <cstring>

#include "cudart/allocator.h"
#include "cudart/array.h"
#include "cudart/framework.h"
#include "cudart/function.h"
#include "cudart/output.h"
#include "cudart/registration.h"
#include "cudart/status.h"

namespace rewarp::cudart {
namespace {

/// `start + count * stride`. Fails if no memory is that large.
size_t advance(size_t start, size_t count, size_t stride) {
  size_t end = 0;
  require(!__builtin_mul_overflow(count, stride, &end) && !__builtin_add_overflow(start, end, &end));
  return end;
}

/// `onDevice` memory must be the runtime's. Any other may be the program's own, whose bounds are unknown.
void checkBounds(const Pitched& place, const Box& box, bool onDevice) {
  require(place.data != nullptr);
  require(box.height == 1 || box.width <= place.rowPitch, cudaErrorInvalidPitchValue);
  const size_t slice = advance(box.width, box.height - 1, place.rowPitch);
  require(box.depth == 1 || slice <= place.slicePitch);
  const size_t bytes = advance(slice, box.depth - 1, place.slicePitch);
  const std::optional<Allocation> allocation = findAllocation(place.data);
  const bool bounded = allocation && allocation->kind != MemoryKind::Registered &&
                       allocation->kind != MemoryKind::Variable && allocation->kind != MemoryKind::Tensor;
  // A tensor's address may come as a number, which the runtime never hears of.
  if (!allocation && isInFramework()) return;
  if (onDevice || bounded) require(allocation && allocation->holds(place.data, bytes));
}

/// One side of a cudaMemcpy3D, which counts in an array's elements if either side is one.
struct Side {
  Side(cudaArray_const_t handle, const cudaPitchedPtr& pointer)
      : isArray(handle != nullptr),
        elements(pointer.ptr, pointer.pitch, pointer.pitch * pointer.ysize),
        bounds{pointer.pitch, SIZE_MAX, SIZE_MAX} {
    require(isArray != (pointer.ptr != nullptr));
    if (!isArray) return;
    const auto array = arrayOf(handle);
    elements = array->elements;
    bounds = array->box;
    elementSize = array->format.size();
  }

  Pitched at(const cudaPos& position, const Box& box) const {
    const size_t x = advance(0, position.x, elementSize);
    require(advance(x, 1, box.width) <= bounds.width, isArray ? cudaErrorInvalidValue : cudaErrorInvalidPitchValue);
    require(advance(position.y, 1, box.height) <= bounds.height);
    require(advance(position.z, 1, box.depth) <= bounds.depth);
    Pitched place = elements;
    place.data += advance(advance(x, position.y, place.rowPitch), position.z, place.slicePitch);
    return place;
  }

  bool isArray;
  Pitched elements;
  Box bounds;
  size_t elementSize = 1;
};

std::byte* rowOf(const Pitched& place, size_t y, size_t z) {
  return place.data + y * place.rowPitch + z * place.slicePitch;
}

template <typename Visit>
void forEachRow(const Box& box, const Visit& visit) {
  if (box.empty()) return;
  for (size_t z = 0; z < box.depth; ++z) {
    for (size_t y = 0; y < box.height; ++y) visit(y, z);
  }
}

template <typename Element>
void fillRow(std::byte* row, size_t bytes, Element value) {
  for (size_t i = 0; i < bytes; i += sizeof value) std::memcpy(row + i, &value, sizeof value);
}

void perform(const KernelLaunch& launch) { launch.function->run(launch); }

void perform(const Copy& copy) {
  forEachRow(copy.box,
             [&](size_t y, size_t z) { std::memmove(rowOf(copy.to, y, z), rowOf(copy.from, y, z), copy.box.width); });
}

void perform(const Fill& fill) {
  forEachRow(fill.box, [&](size_t y, size_t z) {
    std::byte* row = rowOf(fill.to, y, z);
    if (fill.elementSize == 4) return fillRow<uint32_t>(row, fill.box.width, fill.value);
    if (fill.elementSize == 2) return fillRow<uint16_t>(row, fill.box.width, fill.value);
    std::memset(row, static_cast<uint8_t>(fill.value), fill.box.width);
  });
}

void perform(const HostCall& call) {
  if (call.mayWait) flushOutput();
  call.function();
}

}  // namespace

KernelLaunch makeLaunch(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t sharedBytes) {
  KernelLaunch launch{findFunction(kernel), {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}};
  launch.function->validate(launch.grid, launch.block, sharedBytes);
  launch.sharedBytes = sharedBytes;
  launch.stub = kernel;
  launch.arguments = launch.function->pack(arguments);
  return launch;
}

Copy makeCopy(Pitched to, Pitched from, Box box, cudaMemcpyKind kind) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  if (!box.empty()) {
    checkBounds(to, box, kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice);
    checkBounds(from, box, kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice);
  }
  return {to, from, box};
}

Copy makeCopy(const cudaMemcpy3DParms& parameters) {
  const Side to(parameters.dstArray, parameters.dstPtr);
  const Side from(parameters.srcArray, parameters.srcPtr);
  require(!to.isArray || !from.isArray || to.elementSize == from.elementSize);
  const auto [width, height, depth] = parameters.extent;
  const Box box{advance(0, width, (to.isArray ? to : from).elementSize), height, depth};
  return makeCopy(to.at(parameters.dstPos, box), from.at(parameters.srcPos, box), box, parameters.kind);
}

Fill makeFill(Pitched to, Box box, uint32_t value, uint32_t elementSize) {
  require((elementSize == 1 || elementSize == 2 || elementSize == 4) && box.width % elementSize == 0);
  if (!box.empty()) checkBounds(to, box, true);
  return {to, box, value, elementSize};
}

bool mayWait(const Work& work) {
  if (const auto* launch = std::get_if<KernelLaunch>(&work)) return launch->function->mayWait();
  const auto* call = std::get_if<HostCall>(&work);
  return call != nullptr && call->mayWait;
}

void run(const Work& work) noexcept {
  const auto* call = std::get_if<HostCall>(&work);
  if (currentFault() != cudaSuccess && (call == nullptr || !call->runsAfterFault)) return;
  try {
    std::visit([](const auto& kind) { perform(kind); }, work);
  } catch (...) {
    noteFault();
  }
}

}  // namespace rewarp::cudart
