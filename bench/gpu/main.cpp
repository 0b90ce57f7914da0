// Runs rewarp's PTX and nvcc's on a GPU, compares their results and times both. docs/ptx-backend.md describes it.

#include <fmt/core.h>

#include "bundle.h"

namespace {

constexpr int kUsualLaunches = 50;
constexpr const char* kUsage =
    "usage: gpu_race prepare BUNDLE sm_NN FOLDER...   where rewarp is built and nvcc is installed\n"
    "       BUNDLE/gpu_race [LAUNCHES]                where the GPU is\n";

}  // namespace

int main(int count, char** words) {
  using namespace rewarp;
  const std::vector<std::string> arguments(words + 1, words + count);
  const std::filesystem::path bundle = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  try {
    if (arguments.size() > 3 && arguments[0] == "prepare") {
      bench::prepare(arguments[1], arguments[2], std::span(arguments).subspan(3));
      return 0;
    }
    const long launches = arguments.empty() ? kUsualLaunches : std::strtol(arguments[0].c_str(), nullptr, 10);
    if (arguments.size() <= 1 && launches > 0 && exists(bundle / "cases")) return bench::race(bundle, launches) ? 0 : 1;
    fmt::print(stderr, "{}", kUsage);
  } catch (const Error& error) {
    fmt::print(stderr, "gpu_race: {}\n", error.what());
    return static_cast<int>(error.failure());
  } catch (const std::filesystem::filesystem_error& error) {
    fmt::print(stderr, "gpu_race: {}\n", error.what());
  }
  return static_cast<int>(Failure::BadInput);
}
