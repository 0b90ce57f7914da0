#include "machine/host_shape.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "machine/features.h"
#include "support/strings.h"

namespace rewarp::machine {
namespace {

namespace fs = std::filesystem;

void readVectors(MachineShape& shape) {
#if defined(__x86_64__)
  // An exported library has this code, and is linked without the archive that __builtin_cpu_supports needs.
  const bool v2 = missingFeatures(" sse4.2 popcnt ").empty();
  const bool v3 = missingFeatures(" avx avx2 fma bmi2 ").empty();
  const bool v4 = v3 && missingFeatures(" avx512f avx512vl avx512bw avx512dq ").empty();
  shape.architecture = v4 ? "x86-64-v4" : v3 ? "x86-64-v3" : v2 ? "x86-64-v2" : "x86-64";
  shape.vectorBits = measured(v4 ? 512 : v3 ? 256 : 128);
  shape.vectorRegisters = measured(v4 ? 32 : 16);
#elif defined(__aarch64__)
  shape.vectorBits = measured(128);
  shape.vectorRegisters = measured(32);
#else
  shape.vectorBits = assumed(128);
  shape.vectorRegisters = assumed(16);
#endif
}

void readName(const fs::path& root, MachineShape& shape) {
  utsname system{};
  uname(&system);
  shape.deviceName = system.machine;
  std::ifstream cpuinfo(root / "proc/cpuinfo");
  // An empty line ends the first core's entry.
  for (std::string line; std::getline(cpuinfo, line) && !line.empty();) {
    const size_t colon = line.find(": ");
    if (!line.starts_with("model name") || colon == std::string::npos) continue;
    shape.deviceName = trim(line.substr(colon + 1));
    break;
  }
  shape.vendor = vendorIn(shape.deviceName);
}

/// sysconf adds up a package's caches, though a core may use only one of them.
void readCaches(const fs::path& root, MachineShape& shape) {
  for (int index = 0;; ++index) {
    const fs::path cache = root / ("sys/devices/system/cpu/cpu0/cache/index" + std::to_string(index));
    uint64_t level = 0;
    uint64_t kib = 0;
    std::string type;
    if (!(std::ifstream(cache / "level") >> level)) break;
    std::ifstream(cache / "type") >> type;
    if (type == "Instruction" || !(std::ifstream(cache / "size") >> kib)) continue;
    if (level == 1) {
      uint64_t line = 0;
      std::ifstream(cache / "coherency_line_size") >> line;
      shape.cacheLineBytes = measured(line);
      shape.l1DataBytes = measured(kib << 10);
    } else {
      if (level == 2) shape.l2Bytes = measured(kib << 10);
      shape.lastLevelBytes = measured(kib << 10);
    }
  }
  if (!shape.cacheLineBytes) shape.cacheLineBytes = assumed(64);
  if (!shape.l1DataBytes) shape.l1DataBytes = assumed(32 << 10);
  if (!shape.l2Bytes) shape.l2Bytes = assumed(512 << 10);
  if (!shape.lastLevelBytes) shape.lastLevelBytes = assumed(8 << 20);
}

}  // namespace

MachineShape readHostShape(const fs::path& root) {
  MachineShape shape{.kind = Kind::Cpu, .tool = "cpu"};
  shape.cores = measured(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
  readName(root, shape);
  readVectors(shape);
  readCaches(root, shape);
  return shape;
}

const MachineShape& hostShape() {
  static const MachineShape shape = readHostShape("/");
  return shape;
}

}  // namespace rewarp::machine
