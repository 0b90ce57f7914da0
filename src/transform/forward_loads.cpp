#include "transform/forward_loads.h"

#include <algorithm>
#include <utility>

#include "analysis/provenance.h"
#include "ir/walk.h"
#include "transform/queries.h"

namespace rewarp::transform {
namespace {

using namespace ir;

/// Keeps the pass linear, and values from staying in registers for too long.
constexpr size_t kMaxRemembered = 64;

class Forwarder {
 public:
  explicit Forwarder(Kernel& kernel) : kernel_(kernel), provenance_(kernel) {}

  bool run() {
    visit(kernel_.body, {});
    return !replacements_.empty();
  }

 private:
  struct Content {
    Value address;
    Value value;
  };
  using Memory = std::vector<Content>;

  void clobber(Memory& memory, const Op& op) const {
    if (op.has(Pure)) return;
    std::erase_if(memory, [&](Content content) { return mayChange(provenance_, op, content.address); });
  }

  Value find(const Memory& memory, const Op& load) const {
    const auto it = std::ranges::find_if(memory, [&](Content content) {
      return content.address == load.operands[0] && kernel_.typeOf(content.value) == kernel_.typeOf(load.result());
    });
    return it != memory.end() ? it->value : Value{};
  }

  void visit(Region& region, Memory memory) {
    for (const OpId id : std::exchange(region.ops, {})) {
      Op& op = kernel_[id];
      replaceOperands(op, replacements_);
      const bool isLoad = op.opcode == Opcode::Load;
      if (const Value known = isLoad && isPlainAccess(op) ? find(memory, op) : Value{}) {
        replacements_[op.result()] = known;
        continue;
      }
      region.ops.push_back(id);
      const bool repeats = op.opcode == Opcode::Loop || op.opcode == Opcode::Threads;
      for (Region& nested : op.regions) visit(nested, repeats ? Memory{} : memory);
      if (!memory.empty()) walk(kernel_, id, [&](OpId inner) { clobber(memory, kernel_[inner]); });
      if (!isPlainAccess(op)) continue;
      if (memory.size() == kMaxRemembered) memory.erase(memory.begin());
      memory.push_back({op.operands[0], isLoad ? op.result() : op.operands[1]});
    }
  }

  Kernel& kernel_;
  analysis::Provenance provenance_;
  ValueMap replacements_;
};

}  // namespace

bool forwardLoads(Kernel& kernel) { return Forwarder(kernel).run(); }

}  // namespace rewarp::transform
