#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "backend/substitute/estimate.h"
#include "backend/substitute/judge.h"

namespace rewarp::substitute {

/// The launches of one shape.
struct Account {
  std::vector<uint64_t> key;
  std::shared_ptr<const Verdict> verdict;  ///< Null before the first.
  uint64_t launches = 0;
  runtime::Seconds spent{};
  runtime::Seconds budget{};  ///< For the next proof.
  bool hasProducts = false;
  bool isNew = true;
  uint64_t lastUse = 0;
};

/// Decides from a kernel's time so far when judging it is worth the cost. The caller keeps other threads out.
class Ledger {
 public:
  /// Only the latest few shapes keep their accounts.
  std::shared_ptr<Account> accountFor(std::vector<uint64_t> key);

  /// What may be spent before this launch, if anything. A large contraction is judged at its first, as that may spare
  /// compiling the kernel. `estimate` is called for a new shape, while that can be afforded.
  std::optional<Allowance> allowanceFor(Account& account, const std::function<Work()>& estimate);

  void addLaunch(Account& account, runtime::Seconds time);
  /// For time that went to a judgement which replaced nothing.
  void addWaste(runtime::Seconds time) { wasted_ += time; }

 private:
  std::optional<Allowance> allowanceForFirst(Account& account, const Work& work);

  std::vector<std::shared_ptr<Account>> accounts_;
  uint64_t uses_ = 0;
  runtime::Seconds spent_{};
  runtime::Seconds wasted_{};
  runtime::Seconds advanced_{};  ///< To proofs that only the spared compilation repays.
};

}  // namespace rewarp::substitute
