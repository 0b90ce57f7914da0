#include <gmock/gmock.h>

#include "backend/ascendc/model/build.h"
#include "support/diagnostic.h"
#include "support/files.h"

namespace rewarp::ascendc {
namespace {

using ::testing::HasSubstr;

/// The argument picks a kernel. One that ends prints what threads 0 and 5 wrote.
constexpr std::string_view kKernels = R"(
#include <stdio.h>
#include <string.h>
#include "acl/acl.h"
#include "simt_api/asc_simt.h"

__global__ void broken(uint32_t* out, char how) {
  __ubuf__ uint64_t shared[4];
  const uint32_t t = threadIdx.x;
  if (how == 'e') {
    if (t == 40) return;
    asc_syncthreads();
  }
  if (how == 'b' && t < 32) asc_syncthreads();
  if (how == 'b' && t >= 32) asc_syncthreads();
  if (how == 'i' && t < 6) out[t] = asc_shfl_down(t, 1);
  if (how == 'v' && t < 6) out[t] = t == 0 ? 0 : asc_ballot(t != 2);
  if (how == 'u') out[t] = shared[0];
  if (how == 'f') out[t] = __float_as_uint(expf(t == 0 ? -100.0f : 0.0f));
  if (how == 'w') out[t] = asc_shfl(t, 0, 3);
  if (how == 'x') out[t] = asc_shfl_xor(t, 8, 8);
  if (how == 'a') asc_atomic_add(shared, uint64_t{1});
  if (how == 'd') out[t] = asinhf(1e6f);
  if (how == 't') __trap();
  if (how == 's') {
    asc_atomic_exch(out, 0U);
    while (asc_atomic_cas(out, 1U, 2U) != 1) {}
  }
}

__global__ void deep(uint32_t* out) {
  volatile uint32_t local[4096];
  local[threadIdx.x] = 1;
  *out = local[blockIdx.x];
}

int main(int, char** words) {
  const char how = words[1][0];
  aclrtStream stream;
  aclInit(nullptr), aclrtSetDevice(0), aclrtCreateStream(&stream);
  uint32_t* out;
  uint32_t host[64];
  aclrtMalloc((void**)&out, sizeof host, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemset(out, sizeof host, 0, sizeof host);
  if (how == 'D') deep<<<1, 1, 0, stream>>>(out);
  const dim3 grid = how == 'G' ? dim3(256, 256) : dim3(1);
  broken<<<grid, how == 'B' ? 2049 : 64, how == 'S' ? 216 * 1024 : 0, stream>>>(out, how);
  aclrtSynchronizeStream(stream);
  aclrtMemcpy(host, sizeof host, out, sizeof host, ACL_MEMCPY_DEVICE_TO_HOST);
  printf("%x %x", host[0], host[5]);
  aclrtFree(out), aclrtDestroyStream(stream), aclrtResetDevice(0), aclFinalize();
}
)";

std::filesystem::path build(std::string_view text, std::string_view architecture = "dav-3510") {
  const TemporaryDirectory folder;
  const std::filesystem::path source = folder.path() / "broken.asc";
  writeFile(source, text);
  return buildWithModel({&source, 1}, architecture);
}

/// The trap, or what it printed.
std::string outcomeOf(const char* how) {
  static const std::filesystem::path program = build(kKernels);
  const ProcessResult result = runProcess({program, how});
  const std::optional<Trap> trap = trapOf(result);
  return trap ? trap->code + ": " + trap->message : result.output + result.errors;
}

TEST(AscendSimtModel, EveryThreadMustReachABarrier) {
  EXPECT_EQ(outcomeOf("e"), "simt_barrier: thread 0 waits for ever at the barrier on line 12, as thread 40 has ended");
  EXPECT_THAT(outcomeOf("b"), HasSubstr("line 14, as thread 32 is at another"));
}

TEST(AscendSimtModel, WarpOpsConcernTheActiveLanes) {
  EXPECT_EQ(outcomeOf("i"), "1 ffedffed");
  EXPECT_EQ(outcomeOf("v"), "0 3a");
}

TEST(AscendSimtModel, PoisonsSharedMemoryAndFlushesSubnormals) {
  EXPECT_EQ(outcomeOf("u"), "ffffffff ffffffff");
  EXPECT_EQ(outcomeOf("f"), "0 3f800000");
}

TEST(AscendSimtModel, TrapsWhatTheChipDoesNotAllow) {
  const std::pair<const char*, std::string> cases[] = {
      {"w", "simt_shuffle"}, {"x", "simt_shuffle"},    {"a", "simt_atomic"}, {"d", "simt_domain"},
      {"s", "simt_spin"},    {"G", "simt_grid"},       {"B", "simt_block"},  {"S", "simt_shared"},
      {"D", "simt_stack"},   {"t", "assertion_failed"}};
  for (const auto& [how, code] : cases) EXPECT_THAT(outcomeOf(how), ::testing::StartsWith(code + ": "));
}

TEST(AscendSimtModel, HasNoDoubleAndNoSimtBeforeThe950) {
  const auto errorsOf = [](const std::string& text, std::string_view architecture) -> std::string {
    try {
      return build("#include \"simt_api/asc_simt.h\"\n" + text, architecture);
    } catch (const Error& error) {
      return error.what();
    }
  };
  const std::string errors = errorsOf(R"(
    __global__ void halve(float* x, double by) { *x = *x * 0.5; }
    int main() { halve<<<1, 1, 0, nullptr>>>(nullptr, 0.5); })",
                                      "dav-3510");
  EXPECT_THAT(errors, HasSubstr("-Wdouble-promotion"));
  EXPECT_THAT(errors, HasSubstr("the Ascend 950 has no double"));
  EXPECT_THAT(errorsOf("int main() {}", "dav-2201"), HasSubstr("SIMT needs --npu-arch=dav-3510"));
}

}  // namespace
}  // namespace rewarp::ascendc
