#include "machine/shape.h"

#include <algorithm>

#include "support/strings.h"

namespace rewarp::machine {
namespace {

using S = MachineShape;

constexpr Field kGpuFields[] = {{"sms", &S::sms, false},
                                {"warp_size", &S::warpSize, true},
                                {"max_threads_per_sm", &S::maxThreadsPerSm, true},
                                {"max_threads_per_block", &S::maxThreadsPerBlock, true},
                                {"shared_mem_per_block_bytes", &S::sharedBytesPerBlock, true},
                                {"shared_mem_opt_in_bytes", &S::optInSharedBytesPerBlock, false},
                                {"l2_cache_bytes", &S::l2Bytes, false},
                                {"registers_per_block", &S::registersPerBlock, false},
                                {"schedulers_per_sm", &S::schedulersPerSm, true}};

constexpr Field kCpuFields[] = {{"cores", &S::cores, true},
                                {"vector_bits", &S::vectorBits, true},
                                {"vector_registers", &S::vectorRegisters, true},
                                {"cache_line_bytes", &S::cacheLineBytes, true},
                                {"l1_data_bytes", &S::l1DataBytes, true},
                                {"l2_cache_bytes", &S::l2Bytes, true},
                                {"last_level_cache_bytes", &S::lastLevelBytes, true}};

constexpr Field kNpuFields[] = {{"cores", &S::cores, true},
                                {"cube_cores", &S::cubeCores, true},
                                {"vector_bits", &S::vectorBits, true},
                                {"unified_buffer_bytes", &S::unifiedBufferBytes, true},
                                {"l1_buffer_bytes", &S::l1BufferBytes, true},
                                {"l0a_bytes", &S::l0aBytes, true},
                                {"l0b_bytes", &S::l0bBytes, true},
                                {"l0c_bytes", &S::l0cBytes, true},
                                {"warp_size", &S::warpSize, false},
                                {"max_threads_per_block", &S::maxThreadsPerBlock, false},
                                {"shared_mem_per_block_bytes", &S::sharedBytesPerBlock, false}};

}  // namespace

std::span<const Field> fieldsOf(Kind kind) {
  if (kind == Kind::Gpu) return kGpuFields;
  if (kind == Kind::Cpu) return kCpuFields;
  return kNpuFields;
}

std::string_view nameOf(Kind kind) {
  constexpr std::string_view kNames[] = {"gpu", "cpu", "npu"};
  return kNames[static_cast<int>(kind)];
}

std::string_view nameOf(Origin origin) {
  constexpr std::string_view kNames[] = {"absent", "measured", "reported", "assumed"};
  return kNames[static_cast<int>(origin)];
}

std::string vendorIn(std::string_view text) {
  constexpr std::pair<std::string_view, const char*> kMarks[] = {
      {"llvmpipe", "mesa"},      {"nvidia", "nvidia"}, {"amd", "amd"},
      {"advanced micro", "amd"}, {"radeon", "amd"},    {"intel", "intel"},
      {"adreno", "qualcomm"},    {"apple", "apple"},   {"mali", "arm"}};
  const std::string lower = lowerCase(text);
  for (const auto& [mark, vendor] : kMarks) {
    if (lower.find(mark) != std::string::npos) return vendor;
  }
  return "unknown";
}

}  // namespace rewarp::machine
