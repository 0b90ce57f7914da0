#include "rewarp/compiler.h"

#include <algorithm>
#include <list>
#include <mutex>

#include "api/problems.h"
#include "api/program.h"
#include "api/target.h"
#include "ir/walk.h"
#include "support/hash.h"
#include "transform/optimize.h"

namespace rewarp {

using namespace api;

namespace {

/// Drops whatever was used least recently.
class OptimizerCache {
 public:
  static OptimizerCache& shared() {
    static OptimizerCache cache;
    return cache;
  }

  std::optional<Optimized> find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = index_.find(key);
    if (found == index_.end()) return std::nullopt;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->result;
  }

  void store(const std::string& key, const Optimized& result) {
    const uint64_t bytes = result.program.encode().size();
    const std::scoped_lock lock(mutex_);
    if (bytes > limit_ || index_.contains(key)) return;
    entries_.push_front({key, result, bytes});
    index_[key] = entries_.begin();
    bytes_ += bytes;
    evict();
  }

  void setLimit(uint64_t bytes) {
    const std::scoped_lock lock(mutex_);
    limit_ = bytes;
    evict();
  }

 private:
  struct Entry {
    std::string key;
    Optimized result;
    uint64_t bytes;
  };

  void evict() {
    for (; bytes_ > limit_; entries_.pop_back()) {
      bytes_ -= entries_.back().bytes;
      index_.erase(entries_.back().key);
    }
  }

  std::mutex mutex_;
  std::list<Entry> entries_;
  std::map<std::string, std::list<Entry>::iterator> index_;
  uint64_t bytes_ = 0;
  uint64_t limit_ = uint64_t{16} << 20;
};

std::string keyOf(const Program& program, const Capabilities& target) {
  Hasher key;
  key.add(program.encode()).add(std::to_string(target.maxSharedBytes));
  for (const Type type : target.missingTypes) key.add(nameOf(type));
  if (target.ops) {
    key.add("ops");
    for (const std::string& op : *target.ops) key.add(op);
  }
  return key.digest();
}

ir::Kernel optimizeFor(const Capabilities& target, const ir::Program& program, ir::Kernel given) {
  if (!given.rejections.empty()) return given;
  ir::Kernel optimized = given;
  transform::optimize(optimized);
  fitTo(target, optimized);
  fitTo(target, given);

  const std::vector<Diagnostic> before = findGaps(program, given, target);
  const auto isNew = [&](const Diagnostic& gap) {
    return std::ranges::count(before, gap.label, &Diagnostic::label) == 0;
  };
  return std::move(std::ranges::any_of(findGaps(program, optimized, target), isNew) ? given : optimized);
}

/// Adds `weight` to `counts` for each op, and returns how many there are.
uint64_t countOps(const ir::Kernel& kernel, int64_t weight, std::map<std::string, int64_t>& counts) {
  uint64_t total = 0;
  ir::walk(kernel, kernel.body, [&](ir::OpId id) {
    counts[std::string(ir::nameOf(kernel[id].opcode))] += weight;
    ++total;
  });
  return total;
}

Optimized optimizeAll(const ir::Program& given, const Capabilities& target) {
  ir::Program program{given.files, given.globals};
  Statistics statistics;
  for (const ir::Kernel& kernel : given.kernels) {
    program.kernels.push_back(optimizeFor(target, given, kernel));
    statistics.opsBefore += countOps(kernel, -1, statistics.changes);
    statistics.opsAfter += countOps(program.kernels.back(), 1, statistics.changes);
  }
  std::erase_if(statistics.changes, [](const auto& change) { return change.second == 0; });
  return {wrap(std::move(program)), std::move(statistics)};
}

}  // namespace

Result<> validate(const Program& program, const Capabilities& target) {
  return guard([&] {
    std::vector<Diagnostic> gaps;
    for (const ir::Kernel& kernel : irOf(program).kernels) {
      std::ranges::move(findGaps(irOf(program), kernel, target), std::back_inserter(gaps));
    }
    if (!gaps.empty()) throw Error(Failure::Unsupported, std::move(gaps));
  });
}

Result<Optimized> optimize(const Program& program, const Capabilities& target) {
  return guard([&] {
    const std::string key = keyOf(program, target);
    if (std::optional<Optimized> cached = OptimizerCache::shared().find(key)) {
      cached->statistics.cacheHit = true;
      return *cached;
    }
    Optimized result = optimizeAll(irOf(program), target);
    OptimizerCache::shared().store(key, result);
    return result;
  });
}

void setOptimizerCacheLimit(uint64_t bytes) { OptimizerCache::shared().setLimit(bytes); }

}  // namespace rewarp
