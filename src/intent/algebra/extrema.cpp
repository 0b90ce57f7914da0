#include "intent/algebra/extrema.h"

#include <algorithm>
#include <vector>

#include "intent/algebra/field.h"

namespace rewarp::intent {

uint64_t Extrema::join(uint64_t a, uint64_t b) {
  if (a == b) return a;
  const auto [known, isNew] = joins_.try_emplace(mix(std::min(a, b), std::max(a, b)));
  if (!isNew) return known->second;

  if (!members_.contains(a)) std::swap(a, b);
  Members members;
  if (auto handle = members_.extract(a)) {
    members = std::move(handle.mapped());
  } else {
    addMembers(a, members);
  }
  addMembers(b, members);
  members_.erase(b);

  const uint64_t joined = mix(seed_, members.sum) % Values::kModulus;
  parts_.try_emplace(joined, a, b);
  members_[joined] = std::move(members);
  return known->second = joined;
}

void Extrema::addMembers(uint64_t value, Members& members) {
  std::vector<uint64_t> pending{value};
  std::unordered_set<uint64_t> opened;
  while (!pending.empty()) {
    effort_.spend(16);
    const uint64_t next = pending.back();
    pending.pop_back();
    if (const auto parts = parts_.find(next); parts == parts_.end()) {
      if (members.all.insert(next).second) members.sum += mix(seed_, next);
    } else if (opened.insert(next).second) {
      pending.insert(pending.end(), {parts->second.first, parts->second.second});
    }
  }
}

}  // namespace rewarp::intent
