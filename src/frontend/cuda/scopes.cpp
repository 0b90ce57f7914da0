#include "frontend/cuda/scopes.h"

#include <map>
#include <vector>

namespace rewarp::frontend {
namespace {

using ir::OpId;
using ir::Value;

class Scopes {
 public:
  explicit Scopes(ir::Kernel& kernel) : kernel_(kernel), places_(kernel.opCount()) { survey(kernel.body, {}); }

  void mend() {
    for (const OpId id : order_) {
      // Mending may add operands to a break, which are in scope already.
      for (size_t i = 0; i < kernel_[id].operands.size(); ++i) {
        const Value value = visible(kernel_[id].operands[i], id);
        kernel_[id].operands[i] = value;
      }
    }
  }

 private:
  struct Place {
    OpId parent;
    size_t first = 0;  ///< The op and its contents are [first, end) of order_.
    size_t end = 0;
    std::vector<OpId> breaks;
  };

  void survey(const ir::Region& region, OpId parent) {
    for (const OpId id : region.ops) {
      Place& place = places_[id.index];
      place.parent = parent;
      place.first = order_.size();
      order_.push_back(id);
      const ir::Op& op = kernel_[id];
      if (op.opcode == ir::Opcode::Break) places_[op.target.index].breaks.push_back(id);
      for (const ir::Region& nested : op.regions) survey(nested, id);
      place.end = order_.size();
    }
  }

  bool contains(OpId construct, OpId id) const {
    const size_t position = places_[id.index].first;
    return places_[construct.index].first < position && position < places_[construct.index].end;
  }

  /// The way from the definition to `user` passes the end of the outermost construct that holds only the first, so the
  /// definition dominates every break from that one.
  Value visible(Value value, OpId user) {
    const ir::ValueInfo& info = kernel_[value];
    OpId home = info.kind == ir::ValueInfo::Kind::Result ? places_[info.owner.index].parent : info.owner;
    OpId outermost;
    for (; home && !contains(home, user); home = places_[home.index].parent) outermost = home;
    if (!outermost) return value;

    Value& result = passed_[{value, outermost}];
    if (!result) {
      result = kernel_.addResult(outermost, info.type);
      for (const OpId jump : places_[outermost.index].breaks) {
        const Value operand = visible(value, jump);
        kernel_[jump].operands.push_back(operand);
      }
    }
    return result;
  }

  ir::Kernel& kernel_;
  std::vector<Place> places_;
  std::vector<OpId> order_;
  std::map<std::pair<Value, OpId>, Value> passed_;
};

}  // namespace

void passValuesOutOfConstructs(ir::Kernel& kernel) { Scopes(kernel).mend(); }

}  // namespace rewarp::frontend
