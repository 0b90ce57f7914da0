// Arrays, textures and surfaces. The expected values follow from the formulas of CUDA's programming guide.
#include <cuda_fp16.h>

#include <cstdio>
#include <vector>

#define EXPECT(...) \
  if (!(__VA_ARGS__)) printf("line %d: expected %s\n", __LINE__, #__VA_ARGS__), exit(1)
#define CHECK(...) EXPECT((__VA_ARGS__) == cudaSuccess)

enum Kind { k1D, k2D, k3D, kLayered, kCube, kLod, kGather };

__global__ void fetch(cudaTextureObject_t texture, Kind kind, float x, float y, float z, float* out) {
  if (kind == k1D) tex1D(out, texture, x);
  if (kind == k2D) *out = tex2D<float>(texture, x, y);
  if (kind == k3D) *out = tex3D<float>(texture, x, y, z);
  if (kind == kLayered) *out = tex2DLayered<float>(texture, x, y, z);
  if (kind == kCube) *out = texCubemap<float>(texture, x, y, z);
  if (kind == kLod) *out = tex2DLod<float>(texture, x, y, z);
  if (kind == kGather) {
    const float4 v = tex2Dgather<float4>(texture, x, y);
    *out = ((v.x * 10 + v.y) * 10 + v.z) * 10 + v.w;
  }
}

template <class T>
__global__ void fetchAll(cudaTextureObject_t texture, T* out) {
  out[threadIdx.x] = tex1Dfetch<T>(texture, int(threadIdx.x) - 1);
}

__global__ void shiftRows(cudaSurfaceObject_t from, cudaSurfaceObject_t to, cudaSurfaceBoundaryMode mode) {
  const int x = threadIdx.x * sizeof(float), y = threadIdx.y;
  surf2Dwrite(surf2Dread<float>(from, x + 4, y, mode), to, x, y, cudaBoundaryModeZero);
}

template <class T>
T* managed(std::vector<T> values) {
  T* copy;
  CHECK(cudaMallocManaged(&copy, values.size() * sizeof(T)));
  memcpy(copy, values.data(), values.size() * sizeof(T));
  return copy;
}

float at(cudaTextureObject_t texture, Kind kind, float x, float y = 0, float z = 0) {
  static float* out = managed<float>({0});
  fetch<<<1, 1>>>(texture, kind, x, y, z, out);
  CHECK(cudaDeviceSynchronize());
  return *out;
}

/// Its elements count up from `first`.
cudaResourceDesc counting(cudaExtent extent, unsigned flags = 0, float first = 1, cudaArray_t array = nullptr) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  if (!array) CHECK(cudaMalloc3DArray(&array, &format, extent, flags));
  extent = {extent.width, max(extent.height, size_t(1)), max(extent.depth, size_t(1))};
  std::vector<float> values(extent.width * extent.height * extent.depth);
  for (float& value : values) value = first++;
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = make_cudaPitchedPtr(values.data(), extent.width * sizeof(float), extent.width, extent.height);
  copy.dstArray = array, copy.extent = extent, copy.kind = cudaMemcpyHostToDevice;
  CHECK(cudaMemcpy3D(&copy));
  cudaResourceDesc resource = {cudaResourceTypeArray};
  resource.res.array.array = array;
  return resource;
}

cudaTextureObject_t textureOf(const cudaResourceDesc& resource, cudaTextureAddressMode mode, bool filtered = false,
                              bool normalized = false, cudaTextureReadMode read = cudaReadModeElementType) {
  cudaTextureDesc sampling = {{mode, mode, mode}, cudaTextureFilterMode(filtered), read, 0, {-8}, normalized};
  sampling.mipmapFilterMode = cudaFilterModeLinear, sampling.maxMipmapLevelClamp = 9;
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  return texture;
}

template <class T>
cudaResourceDesc linear(std::vector<T> values) {
  cudaResourceDesc resource = {cudaResourceTypeLinear};
  resource.res.linear = {managed(values), cudaCreateChannelDesc<T>(), values.size() * sizeof(T)};
  return resource;
}

template <class Read, class T>
bool reads(std::vector<T> stored, std::vector<Read> expected, cudaTextureReadMode mode = cudaReadModeElementType) {
  Read* out = managed(std::vector<Read>(expected.size()));
  fetchAll<<<1, expected.size()>>>(textureOf(linear(stored), cudaAddressModeClamp, false, false, mode), out);
  CHECK(cudaDeviceSynchronize());
  return memcmp(out, expected.data(), expected.size() * sizeof(Read)) == 0;
}

void testAddressModes() {
  const cudaResourceDesc row = counting({4, 0, 0});
  auto t = textureOf(row, cudaAddressModeWrap);
  EXPECT(at(t, k1D, -3) == 1 && at(t, k1D, 1.99f) == 2 && at(t, k1D, 1e30f) == 4);
  t = textureOf(row, cudaAddressModeWrap, false, true);
  EXPECT(at(t, k1D, 1.3f) == 2 && at(t, k1D, -0.1f) == 4);
  t = textureOf(row, cudaAddressModeMirror, false, true);
  EXPECT(at(t, k1D, 1.3f) == 3 && at(t, k1D, -0.1f) == 1 && at(t, k1D, 2.3f) == 2);
  t = textureOf(row, cudaAddressModeWrap, true, true);
  EXPECT(at(t, k1D, 0) == 2.5f && at(t, k1D, 0.9375f) == 3.25f);
  t = textureOf(row, cudaAddressModeBorder, true);
  EXPECT(at(t, k1D, 0) == -3.5f && at(t, k1D, 5) == -8 && at(t, k1D, 0.6f) == 1 + 26 / 256.0f);
  CHECK(cudaDestroyTextureObject(t));
  EXPECT(cudaDestroyTextureObject(t) == cudaErrorInvalidValue);
}

void testShapes() {
  auto t = textureOf(counting({3, 2, 0}, cudaArrayTextureGather), cudaAddressModeClamp, true);
  EXPECT(at(t, k2D, 1.75f, 1) == 3.75f && at(t, kGather, 2, 1) == 5632);
  EXPECT(at(textureOf(counting({2, 2, 2}), cudaAddressModeClamp, true), k3D, 0.75f, 1, 1.25f) == 5.25f);
  t = textureOf(counting({2, 2, 3}, cudaArrayLayered), cudaAddressModeBorder);
  EXPECT(at(t, kLayered, 1, 0, 1) == 6 && at(t, kLayered, 0, 1, 7) == 11 && at(t, kLayered, 0, 2, 0) == -8);
  t = textureOf(counting({2, 2, 6}, cudaArrayCubemap), cudaAddressModeClamp);
  EXPECT(at(t, kCube, 2, 1, 1) == 1 && at(t, kCube, -2, 1, 1) == 6 && at(t, kCube, 1, 2, 1) == 12);
  EXPECT(at(t, kCube, 1, -2, 1) == 14 && at(t, kCube, 1, -1, 2) == 20 && at(t, kCube, 1, 1, -2) == 21);

  cudaResourceDesc resource = {cudaResourceTypePitch2D};
  resource.res.pitch2D = {managed<float>({1, 2, 0, 0, 0, 0, 0, 0, 3, 4}), cudaCreateChannelDesc<float>(), 2, 2, 32};
  EXPECT(at(textureOf(resource, cudaAddressModeClamp), k2D, 5, 1) == 4);

  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  resource = {cudaResourceTypeMipmappedArray};
  CHECK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, {2, 2, 0}, 2));
  for (size_t level = 0; level < 2; ++level) {
    cudaArray_t array;
    CHECK(cudaGetMipmappedArrayLevel(&array, resource.res.mipmap.mipmap, level));
    counting({2 - level, 2 - level, 0}, 0, 100 * level, array);
  }
  t = textureOf(resource, cudaAddressModeClamp, false, true);
  EXPECT(at(t, kLod, 0.9f, 0.1f, 0) == 1 && at(t, kLod, 0, 0, 0.25f) == 25 && at(t, kLod, 0, 0, 5) == 100);
  CHECK(cudaFreeMipmappedArray(resource.res.mipmap.mipmap));
}

void testFormats() {
  const auto fraction = cudaReadModeNormalizedFloat;
  EXPECT(reads<int, signed char>({-1, 2, -128, 4, 5}, {0, -1, 2, -128, 4, 5, 0}));
  EXPECT(reads<int, unsigned short>({65535, 7, 9}, {0, 65535, 7, 9}));
  EXPECT(reads<uchar4, uchar4>({{1, 2, 3, 254}}, {{}, {1, 2, 3, 254}}));
  EXPECT(reads<float, unsigned char>({0, 51, 255}, {0, 0, 0.2f, 1}, fraction));
  EXPECT(reads<float, short>({-32768, 32767}, {0, -1, 1}, fraction));
  EXPECT(reads<float, half>({half(0.5f), half(-3.0f)}, {0, 0.5f, -3}));
  EXPECT(reads<float4, float4>({{-0.0f, 2, 3, INFINITY}}, {{}, {-0.0f, 2, 3, INFINITY}}));
}

void testSurfacesAndCopies() {
  const cudaResourceDesc from = counting({3, 2, 0}, cudaArraySurfaceLoadStore);
  const cudaResourceDesc to = counting({3, 2, 0}, cudaArraySurfaceLoadStore);
  cudaSurfaceObject_t source, target;
  CHECK(cudaCreateSurfaceObject(&source, &from));
  CHECK(cudaCreateSurfaceObject(&target, &to));
  std::vector<float> got(6);
  shiftRows<<<1, dim3(4, 3)>>>(source, target, cudaBoundaryModeClamp);
  CHECK(cudaMemcpy2DFromArray(got.data(), 12, to.res.array.array, 0, 0, 12, 2, cudaMemcpyDeviceToHost));
  EXPECT(got == std::vector<float>{2, 3, 3, 5, 6, 6});
  shiftRows<<<1, dim3(4, 3)>>>(source, target, cudaBoundaryModeZero);
  CHECK(cudaMemcpy2DArrayToArray(to.res.array.array, 0, 1, from.res.array.array, 0, 0, 4, 1));
  CHECK(cudaMemcpyFromArray(got.data(), to.res.array.array, 0, 0, 24, cudaMemcpyDeviceToHost));
  EXPECT(got == std::vector<float>{2, 3, 0, 1, 6, 0});
  EXPECT(cudaMemcpy2DToArray(to.res.array.array, 4, 0, got.data(), 12, 12, 1, cudaMemcpyDefault) ==
         cudaErrorInvalidValue);
  CHECK(cudaDestroySurfaceObject(target));
  CHECK(cudaFreeArray(to.res.array.array));
}

void testErrors() {
  cudaArray_t array;
  const cudaChannelFormatDesc three = cudaCreateChannelDesc(32, 32, 32, 0, cudaChannelFormatKindFloat);
  const cudaChannelFormatDesc one = cudaCreateChannelDesc<int>();
  EXPECT(cudaMallocArray(&array, &three, 4, 4) == cudaErrorInvalidChannelDescriptor);
  EXPECT(cudaMalloc3DArray(&array, &one, {4, 2, 6}, cudaArrayCubemap) == cudaErrorInvalidValue);
  cudaResourceDesc integers = {cudaResourceTypeArray};
  CHECK(cudaMallocArray(&integers.res.array.array, &one, 4));
  textureOf(integers, cudaAddressModeClamp, true);
  EXPECT(cudaGetLastError() == cudaErrorInvalidFilterSetting);
  textureOf(integers, cudaAddressModeClamp, false, false, cudaReadModeNormalizedFloat);
  EXPECT(cudaGetLastError() == cudaErrorInvalidNormSetting);
}

/// Leaves the device with a fault.
void testSurfaceTrap() {
  const cudaResourceDesc resource = counting({3, 2, 0}, cudaArraySurfaceLoadStore);
  cudaSurfaceObject_t surface;
  CHECK(cudaCreateSurfaceObject(&surface, &resource));
  shiftRows<<<1, dim3(1, 3)>>>(surface, surface, cudaBoundaryModeTrap);
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

int main() {
  testAddressModes();
  testShapes();
  testFormats();
  testSurfacesAndCopies();
  testErrors();
  testSurfaceTrap();
  puts("PASS");
}
