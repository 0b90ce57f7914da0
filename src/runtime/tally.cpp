#include "runtime/tally.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <random>
#include <sstream>
#include <tuple>

#include "support/descriptor.h"
#include "support/files.h"

namespace rewarp::runtime {

namespace fs = std::filesystem;

constexpr std::string Substitution::* kNoted[] = {&Substitution::replacement, &Substitution::reason,
                                                  &Substitution::expression, &Substitution::proof};

/// The file starts with these. The kernel's description follows, each field ended by a zero byte.
struct Tally::Counts {
  uint64_t launches = 0;
  uint64_t nanoseconds = 0;
  uint64_t substituted = 0;
  char substitution[std::size(kNoted)][512] = {};
};

Tally::Tally(const fs::path& folder, const KernelUse& kernel) {
  std::string contents(sizeof(Counts), '\0');
  for (const std::string& field :
       {kernel.name, kernel.symbol, kernel.location.file, kernel.backend, std::to_string(kernel.location.line)}) {
    contents += field + '\0';
  }
  const fs::path path = folder / fmt::format("{}-{:08x}.tally", getpid(), std::random_device()());
  writeFile(path, contents);
  const Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  void* mapped = mmap(nullptr, sizeof(Counts), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (mapped == MAP_FAILED) {
    throw Error(Failure::BadInput, Diagnostic{.code = "file_error",
                                              .message = fmt::format("cannot map it: {}", std::strerror(errno)),
                                              .location = {path}});
  }
  counts_ = static_cast<Counts*>(mapped);
}

Tally::~Tally() { munmap(counts_, sizeof(Counts)); }

void Tally::add(std::chrono::nanoseconds time, const std::optional<Substitution>& substitution) {
  ++std::atomic_ref(counts_->launches);
  std::atomic_ref(counts_->nanoseconds) += time.count();
  if (!substitution) return;
  const std::scoped_lock lock(noting_);
  if (!substitution->replacement.empty()) {
    ++std::atomic_ref(counts_->substituted);
  } else if (counts_->substituted != 0) {
    return;
  }
  for (size_t i = 0; i < std::size(kNoted); ++i) {
    char (&text)[sizeof *counts_->substitution] = counts_->substitution[i];
    text[((*substitution).*kNoted[i]).copy(text, sizeof text - 1)] = '\0';
  }
}

std::vector<KernelUse> Tally::read(const fs::path& folder) {
  std::map<std::tuple<std::string, std::string, std::string>, KernelUse> sums;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (path.extension() != ".tally") continue;
    std::istringstream file(readFile(path));
    Counts counts;
    KernelUse use;
    file.read(reinterpret_cast<char*>(&counts), sizeof counts);
    for (std::string* field : {&use.name, &use.symbol, &use.location.file, &use.backend})
      std::getline(file, *field, '\0');
    if (!(file >> use.location.line) || counts.launches == 0) continue;
    KernelUse& sum = sums.try_emplace({use.symbol, use.location.file, use.backend}, use).first->second;
    for (size_t i = 0; i < std::size(kNoted) && sum.substituted == 0; ++i) {
      sum.substitution.*kNoted[i] = counts.substitution[i];
    }
    sum.substituted += counts.substituted;
    sum.launches += counts.launches;
    sum.time += std::chrono::nanoseconds(counts.nanoseconds);
  }
  std::vector<KernelUse> uses;
  uses.reserve(sums.size());
  for (auto& [key, use] : sums) uses.push_back(std::move(use));
  std::ranges::sort(uses, std::greater(), &KernelUse::time);
  return uses;
}

}  // namespace rewarp::runtime
