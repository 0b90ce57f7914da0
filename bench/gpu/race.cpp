#include <fmt/core.h>

#include <cmath>
#include <set>

#include "api/types.h"
#include "backend/ptx/select/names.h"
#include "bundle.h"
#include "port/verify/compare.h"
#include "runtime/routing.h"
#include "support/files.h"

namespace rewarp::bench {
namespace {

namespace fs = std::filesystem;
using runtime::Seconds;

/// The share of elements that the case's reference.py lets rounding decide.
double chaoticShareOf(const fs::path& folder) {
  constexpr std::string_view kSetting = "CHAOTIC_SHARE = ";
  const std::string text = exists(folder / "reference.py") ? readFile(folder / "reference.py") : "";
  const size_t at = text.find(kSetting);
  return at == std::string::npos ? 0 : std::stod(text.substr(at + kSetting.size()));
}

/// The largest share of an output's elements that are beyond the spec's tolerance.
double shareThatDiffers(const port::Spec& spec, const port::Tensors& got, const port::Tensors& want) {
  double largest = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    const uint64_t count = got[i].type.count();
    if (!spec.tensors[i].isOutput() || count == 0) continue;
    uint64_t differing = 0;
    if (isFloat(got[i].type.dtype)) {
      const port::Tolerance tolerance = port::toleranceFor(spec.verification, got[i].type.dtype);
      std::vector<double> a(count), b(count);
      got[i].read(0, a);
      want[i].read(0, b);
      for (uint64_t k = 0; k < count; ++k) {
        const bool isClose =
            std::isfinite(b[k]) && std::abs(a[k] - b[k]) <= tolerance.atol + tolerance.rtol * std::abs(b[k]);
        differing += !isClose && a[k] != b[k] && !(std::isnan(a[k]) && std::isnan(b[k]));
      }
    } else {
      std::vector<int64_t> a(count), b(count);
      got[i].read(0, a);
      want[i].read(0, b);
      for (uint64_t k = 0; k < count; ++k) differing += a[k] != b[k];
    }
    largest = std::max(largest, static_cast<double>(differing) / static_cast<double>(count));
  }
  return largest;
}

struct Outcome {
  Seconds own = Seconds::max(), nvcc = Seconds::max();
  double differing = 0;
  std::string replacement;
};

Outcome runCase(const fs::path& folder, nvptx::Gpu& gpu, const nvptx::Settings& settings, int launches) {
  const Contest contest(folder, gpu);
  const Launch& launch = contest.launch;
  const std::unique_ptr<device::Kernel> own = createKernel(gpu, settings, contest.binding.sharedProgram(), true, true);
  const std::unique_ptr<nvptx::Module> other = gpu.load(readFile(folder / "nvcc.ptx"));
  std::vector<uint64_t> addresses(launch.arguments.size());
  std::vector<const void*> arguments;
  for (const Binding& binding : launch.arguments) {
    const void* address = &(addresses[arguments.size()] = binding.memory != nullptr ? binding.memory->address() : 0);
    arguments.push_back(binding.host != nullptr ? binding.host : address);
  }
  const nvptx::Dispatch dispatch{nvptx::entryName(contest.binding.kernel()), api::toDim3(launch.grid),
                                 api::toDim3(launch.block), launch.sharedBytes, arguments};
  const auto runOwn = [&] { own->run(launch); };
  const auto runOther = [&] { other->launch(dispatch); };
  const auto resultsOf = [&](const auto& run) {
    contest.reset();
    run();
    return contest.download();
  };

  Outcome outcome{.differing = shareThatDiffers(contest.binding.spec(), resultsOf(runOwn), resultsOf(runOther)),
                  .replacement = own->substitution().value_or(runtime::Substitution{}).replacement};
  for (int i = 0; i < launches; ++i) {
    outcome.own = std::min(outcome.own, runtime::timeOf(runOwn));
    outcome.nvcc = std::min(outcome.nvcc, runtime::timeOf(runOther));
  }
  return outcome;
}

}  // namespace

bool race(const fs::path& bundle, int launches) {
  const nvptx::Settings settings = settingsOf(bundle);
  nvptx::listGpus();
  const std::unique_ptr<nvptx::Gpu> gpu = nvptx::openGpu(0);
  fmt::print("{}, with PTX for {}; the best of {} launches, each with its wait\n{:22}{:>12}{:>12}{:>8}  results\n",
             gpu->properties().name, settings.architecture->name, launches, "", "rewarp us", "nvcc us", "ratio");
  bool agrees = true;
  double logarithms = 0;
  int compared = 0;
  for (const fs::path& folder : std::set<fs::path>(fs::directory_iterator(bundle / "cases"), {})) {
    const auto [own, nvcc, differing, replacement] = runCase(folder, *gpu, settings, launches);
    const bool isSame = differing <= chaoticShareOf(folder);
    agrees &= isSame;
    fmt::print("{:22}{:12.1f}{:12.1f}{:8.2f}  {}{}\n", folder.filename().string(), own.count() * 1e6,
               nvcc.count() * 1e6, own / nvcc,
               isSame ? "agree" : fmt::format("DIFFER in {:.3g}% of an output", 100 * differing),
               replacement.empty() ? "" : "; ran as " + replacement);
    if (!replacement.empty()) continue;
    logarithms += std::log(own / nvcc);
    ++compared;
  }
  if (compared != 0) {
    fmt::print("without the tensor cores' cases, rewarp takes {:.3f} times nvcc's time in the geometric mean\n",
               std::exp(logarithms / compared));
  }
  return agrees;
}

}  // namespace rewarp::bench
