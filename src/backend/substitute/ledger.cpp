#include "backend/substitute/ledger.h"

#include <algorithm>
#include <utility>

namespace rewarp::substitute {
namespace {

using runtime::Seconds;

constexpr size_t kMostShapes = 16;

/// What is expected of a launch that has not run. They are constants, so that every run decides alike.
constexpr double kFewestProducts = 1 << 25;
constexpr Seconds kSavedByProduct{0.02e-9};
constexpr Seconds kProofOfOp{10e-9};
constexpr Seconds kCompilation{0.1};

/// For a proof that is expected to be short, so that a busy machine does not cut it off.
constexpr Seconds kAmpleBudget{1};
/// For one that is not. It is enough for a proof for all shapes.
constexpr Seconds kBriefBudget{0.02};

/// A shape is judged when a share of its launches' time reaches the budget, which grows with each attempt.
constexpr Seconds kFirstBudget{0.25};
constexpr double kGrowth = 4;
constexpr double kShare = 1.0 / 8;
constexpr double kShareForProducts = 1.0 / 2;
/// A trial makes several launches of its own.
constexpr uint64_t kLaunchesBeforeTrial = 32;

/// New shapes are looked at while the waste is below this, plus a share of the time of all launches.
constexpr Seconds kFreeWaste{0.01};
constexpr double kShareForWaste = 1.0 / 64;

}  // namespace

std::shared_ptr<Account> Ledger::accountFor(std::vector<uint64_t> key) {
  auto found = std::ranges::find(accounts_, key, &Account::key);
  if (found == accounts_.end()) {
    if (accounts_.size() == kMostShapes) accounts_.erase(std::ranges::min_element(accounts_, {}, &Account::lastUse));
    found = accounts_.insert(accounts_.end(),
                             std::make_shared<Account>(Account{.key = std::move(key), .budget = kFirstBudget}));
  }
  (*found)->lastUse = ++uses_;
  return *found;
}

std::optional<Allowance> Ledger::allowanceFor(Account& account, const std::function<Work()>& estimate) {
  if (std::exchange(account.isNew, false)) {
    if (wasted_ >= kFreeWaste + spent_ * kShareForWaste) return std::nullopt;
    Work work;
    wasted_ += runtime::timeOf([&] { work = estimate(); });
    return allowanceForFirst(account, work);
  }
  if (account.verdict && account.verdict->isFinal) return std::nullopt;
  const bool mayMeasure = account.launches >= kLaunchesBeforeTrial;
  const double share = account.hasProducts ? kShareForProducts : mayMeasure ? kShare : 0;
  if (account.spent * share < account.budget) return std::nullopt;
  return Allowance{.proof = std::exchange(account.budget, account.budget * kGrowth), .mayMeasure = mayMeasure};
}

std::optional<Allowance> Ledger::allowanceForFirst(Account& account, const Work& work) {
  const Seconds proof = work.opsOfBlock * kProofOfOp;
  account.budget = std::max(account.budget, 2 * proof);
  account.hasProducts = work.products >= kFewestProducts;
  if (!account.hasProducts) return std::nullopt;

  const Seconds saved = work.products * kSavedByProduct;
  const Seconds spared = kCompilation - advanced_;
  const bool repays = proof <= saved + (work.isWhole ? spared : Seconds{});
  if (repays) advanced_ += std::max(proof - saved, Seconds{});
  const Seconds budget = repays ? std::max(kAmpleBudget, 4 * proof) : kBriefBudget;
  account.budget = std::max(account.budget, 2 * budget);
  return Allowance{.proof = budget, .mayCompile = kCompilation <= saved + spared, .mayMeasure = false};
}

void Ledger::addLaunch(Account& account, Seconds time) {
  spent_ += time;
  // The first may have compiled.
  if (account.launches++ != 0) account.spent += time;
}

}  // namespace rewarp::substitute
