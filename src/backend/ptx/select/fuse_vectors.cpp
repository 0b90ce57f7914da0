#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "backend/ptx/select/patterns.h"
#include "ir/memory.h"
#include "ir/walk.h"

namespace rewarp::nvptx {
namespace {

using namespace ir;

/// An access, and its index in the region.
struct Member {
  OpId id;
  size_t position;
  int64_t offset;
};

/// Works on one region.
class Fuser {
 public:
  Fuser(Accesses& accesses, Region& region) : accesses_(accesses), kernel_(accesses.kernel), ops_(region.ops) {}

  void run() {
    using Family = std::tuple<Opcode, uint32_t, std::map<LinearAddress::Term, uint64_t>>;
    std::map<Family, size_t> numbers;
    // Each holds accesses of one kind and size, at different offsets from one address.
    std::vector<std::map<int64_t, Member>> families;
    for (size_t position = 0; position < ops_.size(); ++position) {
      const OpId id = ops_[position];
      if (!isPlainAccess(kernel_[id]) || accesses_[id].space == Space::Private) continue;
      const LinearAddress& address = accesses_.addressOf(id);
      size_t& number =
          numbers.try_emplace({kernel_[id].opcode, accesses_[id].bytes, address.terms}, SIZE_MAX).first->second;
      if (number == SIZE_MAX || families[number].contains(address.offset)) {
        number = families.size();
        families.emplace_back();
      }
      families[number].emplace(address.offset, Member{id, position, address.offset});
    }
    for (const std::map<int64_t, Member>& family : families) {
      std::vector<Member> run;
      for (const auto& [offset, member] : family) {
        if (!run.empty() && offset - accesses_[member.id].bytes != run.back().offset) fuseRun(std::exchange(run, {}));
        run.push_back(member);
      }
      fuseRun(run);
    }
    std::erase_if(ops_, [&](OpId id) { return absorbed_.contains(id); });
  }

 private:
  /// The members are neighbours in memory, and in its order.
  void fuseRun(std::span<const Member> run) {
    const uint32_t size = accesses_[run[0].id].bytes;
    const Pattern pattern = kernel_[run[0].id].opcode == Opcode::Load ? Pattern::VectorLoad : Pattern::VectorStore;
    std::optional<Finding> refusal;
    while (run.size() > 1) {
      size_t count = std::bit_floor(std::min<size_t>(run.size(), kWidestAccess / size));
      for (; count > 1; count /= 2) {
        std::optional<Finding> reason = whyNot(run.first(count), pattern);
        if (!reason) break;
        if (count == 2 && !refusal) refusal = std::move(reason);
      }
      if (count > 1) fuse(run.first(count));
      run = run.subspan(count);
    }
    if (refusal) accesses_.note(*refusal);
  }

  /// The source's promise for one member holds for all, since no jump lies between them.
  bool isAligned(std::span<const Member> group, uint32_t bytes) const {
    const LinearAddress& address = accesses_.addressOf(group[0].id);
    const auto wrapsAlike = [&](const Member& member) {
      return accesses_.addressOf(member.id).carries == address.carries;
    };
    const bool isPromised = kernel_[group[0].id].access.alignment >= bytes;
    return std::ranges::all_of(group, wrapsAlike) &&
           (isPromised || (address.alignment >= bytes && address.offset % bytes == 0));
  }

  const Member& leaderOf(std::span<const Member> group) const {
    const auto [first, last] = std::ranges::minmax_element(group, {}, &Member::position);
    return kernel_[group[0].id].opcode == Opcode::Load ? *first : *last;
  }

  std::optional<Finding> whyNot(std::span<const Member> group, Pattern pattern) const {
    const uint32_t bytes = group.size() * accesses_[group[0].id].bytes;
    const auto refuse = [&](const Member& member, const std::string& reason) {
      return Finding{
          .pattern = pattern,
          .location = kernel_[member.id].location,
          .detail = fmt::format("{} has neighbouring accesses, but {}", accesses_.nameOf(member.id), reason)};
    };
    if (!isAligned(group, bytes)) {
      return refuse(group[0], fmt::format("the first is not known to be aligned to {} bytes", bytes));
    }
    const size_t destination = leaderOf(group).position;
    for (const Member& member : group) {
      for (size_t i = std::min(member.position, destination) + 1; i < std::max(member.position, destination); ++i) {
        if (absorbed_.contains(ops_[i])) continue;
        if (const std::optional<OpId> obstacle = accesses_.findObstacle(member.id, ops_[i])) {
          return refuse(member, accesses_.describeObstacle(*obstacle));
        }
      }
    }
    return std::nullopt;
  }

  void fuse(std::span<const Member> group) {
    const Member& leader = leaderOf(group);
    std::vector<Value> values;
    for (const Member& member : group) {
      const Op& op = kernel_[member.id];
      values.push_back(op.opcode == Opcode::Load ? op.result() : op.operands[1]);
      if (member.id != leader.id) absorbed_.insert(member.id);
    }
    Op& op = kernel_[leader.id];
    if (op.opcode == Opcode::Load) {
      op.results = std::move(values);
    } else {
      op.operands.pop_back();
      op.operands.insert(op.operands.end(), values.begin(), values.end());
    }
    Transfer& transfer = accesses_[leader.id];
    transfer.bytes *= group.size();
    op.access.alignment = transfer.bytes;
    transfer.shift = group[0].offset - leader.offset;
  }

  Accesses& accesses_;
  Kernel& kernel_;
  std::vector<OpId>& ops_;
  std::unordered_set<OpId> absorbed_;
};

}  // namespace

void fuseVectors(Accesses& accesses) {
  walkRegions(accesses.kernel, accesses.kernel.body, [&](Region& region) { Fuser(accesses, region).run(); });
}

}  // namespace rewarp::nvptx
