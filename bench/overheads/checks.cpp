// Prints the nanoseconds of a packed call of `add`, whose spec is the argument, and of its launch with no checks.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <limits>

#include "backend/cpu/backend.h"
#include "port/call/callable.h"
#include "port/spec/source.h"

namespace {

constexpr int kRounds = 200;
constexpr int kCalls = 1000;
constexpr int64_t kLength = 16;

double nanosecondsOf(const auto& call) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kCalls; ++i) call();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / kCalls;
}

}  // namespace

int main(int count, char** words) {
  using namespace rewarp;
  if (count != 2) return 2;
  port::Spec spec = port::loadSpec(words[1]);
  spec.assumptions.push_back({.id = "no_alias"});
  const port::Binding binding(spec, port::loadSource(spec.source).program, 0);
  port::Callable add(binding, cpu::createBackend()->createPipeline(binding.sharedProgram(), 0, {}));

  float data[3][kLength] = {{1}, {2}};
  int64_t shape = kLength;
  int64_t stride = 1;
  DLTensor tensors[3];
  TVMFFIAny arguments[4] = {};
  port::CheckedCall known{.values = {kLength}};
  for (int i = 0; i < 3; ++i) {
    tensors[i] = {data[i], {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &shape, &stride, 0};
    arguments[i].type_index = kTVMFFIDLTensorPtr;
    arguments[i].v_ptr = &tensors[i];
    known.tensors.push_back({.data = reinterpret_cast<std::byte*>(data[i]), .size = sizeof data[i]});
  }
  arguments[3].type_index = kTVMFFIInt;
  arguments[3].v_int64 = kLength;

  double checked = std::numeric_limits<double>::infinity();
  double unchecked = checked;
  for (int round = 0; round < kRounds; ++round) {
    checked = std::min(checked, nanosecondsOf([&] { add.callPacked(arguments, 4); }));
    unchecked = std::min(unchecked, nanosecondsOf([&] { add.launch(known); }));
  }
  fmt::print("{} {}\n", checked, unchecked);
  return data[2][0] == 3 ? 0 : 1;
}
