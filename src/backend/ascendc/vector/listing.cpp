#include "backend/ascendc/vector/listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>

namespace rewarp::ascendc::vector {
namespace {

struct Lifetime {
  size_t first = SIZE_MAX;
  size_t last = 0;
};

/// No identifier has a dollar sign.
std::string replaceBuffers(const std::string& line, const std::function<std::string(size_t)>& nameOf) {
  std::string text;
  size_t done = 0;
  for (size_t start = line.find('$'); start != std::string::npos; start = line.find('$', done)) {
    const size_t end = line.find('$', start + 1);
    text += line.substr(done, start - done) + nameOf(std::stoul(line.substr(start + 1, end - start - 1)));
    done = end + 1;
  }
  return text + line.substr(done);
}

}  // namespace

std::string Listing::newBuffer(const std::string& pool) {
  poolOf_.push_back(pool);
  return fmt::format("${}$", poolOf_.size() - 1);
}

std::string Listing::newName(const std::string& stem) { return stem + std::to_string(names_++); }

void Listing::add(const std::string& statement) {
  lines_.push_back(std::string(2 * open_.size() + 2, ' ') + statement);
}

void Listing::openLoop(const std::string& header) {
  add("for (" + header + ") {");
  open_.push_back(lines_.size() - 1);
}

void Listing::closeLoop() {
  loops_.emplace_back(open_.back(), lines_.size());
  open_.pop_back();
  add("}");
}

Listing::Finished Listing::finish() const {
  std::vector<Lifetime> lives(poolOf_.size());
  for (size_t i = 0; i < lines_.size(); ++i) {
    replaceBuffers(lines_[i], [&](size_t buffer) {
      lives[buffer] = {std::min(lives[buffer].first, i), i};
      return "";
    });
  }
  // What enters a loop is needed again in its next round.
  for (Lifetime& life : lives) {
    for (const auto& [first, last] : loops_) {
      if (life.first < first && first < life.last && life.last < last) life.last = last;
    }
  }

  std::vector<size_t> order(lives.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t buffer) { return std::pair(lives[buffer].first, buffer); });
  std::map<std::string, std::vector<size_t>> busyUntil;
  std::vector<std::string> names(lives.size());
  for (const size_t buffer : order) {
    if (lives[buffer].first == SIZE_MAX) break;
    std::vector<size_t>& pool = busyUntil[poolOf_[buffer]];
    const size_t slot =
        std::ranges::find_if(pool, [&](size_t last) { return last < lives[buffer].first; }) - pool.begin();
    pool.resize(std::max(pool.size(), slot + 1));
    pool[slot] = lives[buffer].last;
    names[buffer] = poolOf_[buffer] + std::to_string(slot);
  }

  Finished finished;
  for (const auto& [pool, buffers] : busyUntil) finished.pools[pool] = buffers.size();
  for (const std::string& line : lines_) {
    finished.text += replaceBuffers(line, [&](size_t buffer) { return names[buffer]; }) + "\n";
  }
  return finished;
}

}  // namespace rewarp::ascendc::vector
