#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "interpreter/block.h"

namespace rewarp::interpreter {

/// The read, or the shuffle, that an undefined value comes from.
struct Origin {
  Site site = 0;
  uint32_t thread = 0;
  uint64_t block = 0;
  const Object* object = nullptr;  ///< Null where no memory was read.
  uint64_t address = 0;            ///< For a shuffle, the lane that it read.
  std::optional<Site> undef;       ///< For a variable that lives in a register.
};

/// Numbers origins for Shadow::origin. A number below the size of the code is the site of an `undef` that nothing has
/// read yet: a variable that lives in a register has no load, so the first op to take its value stands for one.
class Origins {
 public:
  explicit Origins(Site sites) : latest_(sites) {}

  bool isUnread(uint32_t number) const { return number < latest_.size(); }
  const Origin& operator[](uint32_t number) const { return origins_[number - latest_.size()]; }

  /// Past a limit, a site's reads are all represented by its last one before the limit.
  uint32_t add(const Step& step, const Object* object, uint64_t address, std::optional<Site> undef = {}) {
    uint32_t& latest = latest_[step.thread.site];
    if (latest == 0 || origins_.size() < kLimit) {
      latest = latest_.size() + origins_.size();
      origins_.push_back({step.thread.site, step.thread.index, step.block.index, object, address, undef});
    }
    return latest;
  }

  /// The origin of a value once `step` has taken it.
  uint32_t afterUse(const Step& step, uint32_t number) {
    return isUnread(number) ? add(step, nullptr, 0, number) : number;
  }

 private:
  static constexpr size_t kLimit = 1 << 19;

  std::vector<uint32_t> latest_;  ///< By site.
  std::vector<Origin> origins_;
};

}  // namespace rewarp::interpreter
