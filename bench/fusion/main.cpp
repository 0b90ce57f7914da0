// fusion SOURCE COUNT: runs the four kernels of SOURCE as a chain on the cpu back end, fused and unfused in turn, and
// prints the best seconds of each. It fails if either result is wrong.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

#include "rewarp/plan.h"

namespace {

constexpr int kRounds = 15;

double secondsOf(const rewarp::Plan& plan) {
  const auto start = std::chrono::steady_clock::now();
  *plan.run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

float expected(float x) {
  const float positive = std::max(3 * x - 1, 0.0F);
  return positive * positive;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return std::fputs("usage: fusion SOURCE COUNT\n", stderr), 2;
  const rewarp::Program program = *rewarp::Program::load(argv[1]);
  const int count = std::stoi(argv[2]);
  std::vector arrays(5, std::vector<float>(count));
  for (int i = 0; i < count; ++i) arrays[0][i] = static_cast<float>(i % 1000) / 999;

  std::vector<rewarp::Step> steps;
  for (const char* kernel : {"scale", "shift", "relu", "square"}) {
    steps.push_back({*compile(program, "cpu", {kernel}), {arrays[steps.size()], arrays[steps.size() + 1], count}});
  }
  const std::array plans{*rewarp::Plan::create(steps, {arrays[4]}),
                         *rewarp::Plan::create(steps, {arrays[4]}, {.fuse = false})};
  std::fputs(plans[0].explain().c_str(), stderr);

  std::array best{1e9, 1e9};
  for (int turn = 0; turn < 2 * kRounds; ++turn) {
    std::ranges::fill(arrays[4], -1);
    best[turn % 2] = std::min(best[turn % 2], secondsOf(plans[turn % 2]));
    if (!std::ranges::equal(arrays[0], arrays[4], {}, expected)) return std::puts("a result is wrong"), 1;
  }
  std::printf("%g %g\n", best[0], best[1]);
}
