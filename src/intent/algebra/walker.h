#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "intent/trace/effort.h"
#include "intent/trace/terms.h"

namespace rewarp::intent {

/// Finds what terms are made of, in time that does not depend on how many others there are.
class Walker {
 public:
  Walker(const Terms& terms, Effort& effort) : terms_(terms), effort_(effort) {}

  /// Each term under `roots` once, the nearest first. It lasts until the next call.
  std::span<const TermId> under(std::span<const TermId> roots) {
    for (const TermId id : found_) isFound_[id] = false;
    found_.clear();
    if (isFound_.size() < terms_.size()) isFound_.resize(terms_.size());
    add(roots);
    for (size_t next = 0; next < found_.size(); ++next) {
      const Term term = terms_[found_[next]];
      add(term.operands());
    }
    effort_.spend(found_.size());
    return found_;
  }

  std::span<const TermId> under(TermId root) { return under({&root, 1}); }

 private:
  void add(std::span<const TermId> ids) {
    for (const TermId id : ids) {
      if (!isFound_[id]) found_.push_back(id);
      isFound_[id] = true;
    }
  }

  const Terms& terms_;
  Effort& effort_;
  std::vector<TermId> found_;
  std::vector<bool> isFound_;
};

}  // namespace rewarp::intent
