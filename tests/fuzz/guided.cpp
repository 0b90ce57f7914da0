// Gives the target that $REWARP_FUZZ_TARGET names to libFuzzer. Without one, it lists them.

#include <fmt/core.h>

#include <algorithm>

#include "mutate.h"
#include "support/environment.h"
#include "support/files.h"
#include "target.h"

namespace {

using namespace rewarp;

const fuzz::Target* target = nullptr;
fuzz::Inputs seeds;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

/// LLVM's headers poison memory that its library, which has no sanitizer, then uses.
const char* __asan_default_options() { return "allow_user_poisoning=0:handle_abort=1"; }
const char* __ubsan_default_options() { return "print_stacktrace=1"; }

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

/// The seeds go into the corpus, if the last argument names one.
int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::optional<std::string> name = environmentVariable("REWARP_FUZZ_TARGET");
  if (!name) {
    for (const fuzz::Target& each : fuzz::allTargets()) fmt::print("{}\n", each.name);
    std::exit(0);
  }
  target = &fuzz::targetNamed(*name);
  seeds = target->seeds();
  if (const std::filesystem::path corpus = (*arguments)[*count - 1]; std::filesystem::is_directory(corpus)) {
    for (size_t i = 0; i < seeds.size(); ++i) writeFile(corpus / fmt::format("seed-{}", i), seeds[i]);
  }
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
  if (seed % 4 == 0) return LLVMFuzzerMutate(data, size, capacity);
  std::mt19937 random(seed);
  const std::string mutant = fuzz::mutate({data, data + size}, seeds, random);
  return std::copy_n(mutant.begin(), std::min(mutant.size(), capacity), data) - data;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fuzz::refusalOf(*target, {reinterpret_cast<const char*>(data), size});
  return 0;
}
}
#pragma GCC visibility pop
