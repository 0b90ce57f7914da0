#include "rewarp/view.h"

#include <algorithm>

#include "api/problems.h"
#include "api/program.h"
#include "api/types.h"

namespace rewarp::view {
namespace {

/// Numbers values in order, so that what passes have removed leaves no gap.
class Reader {
 public:
  Reader(const ir::Program& program, const ir::Kernel& kernel)
      : program_(program), kernel_(kernel), numbers_(kernel.valueCount()) {}

  Kernel read() {
    std::vector<ir::Value> parameters(kernel_.parameters.size());
    std::ranges::transform(kernel_.parameters, parameters.begin(), &ir::Parameter::value);
    view_.body = read(kernel_.body, parameters);
    for (const ir::Variable& variable : kernel_.variables) {
      const Space space = variable.space == ir::Variable::Space::Local           ? Space::Local
                          : variable.space == ir::Variable::Space::DynamicShared ? Space::DynamicShared
                                                                                 : Space::Shared;
      view_.variables.push_back({variable.name, space, variable.size, variable.alignment});
    }
    return std::move(view_);
  }

 private:
  std::vector<uint32_t> define(std::span<const ir::Value> values) {
    std::vector<uint32_t> numbers;
    for (const ir::Value value : values) {
      numbers.push_back(numbers_[value.index] = view_.types.size());
      view_.types.push_back(api::toType(kernel_.typeOf(value)));
    }
    return numbers;
  }

  Region read(const ir::Region& region, std::span<const ir::Value> parameters) {
    Region view{define(parameters), {}};
    for (const ir::OpId id : region.ops) view.ops.push_back(read(id));
    return view;
  }

  Op read(ir::OpId id) {
    const ir::Op& op = kernel_[id];
    Op view{.name = ir::nameOf(op.opcode),
            .immediate = op.immediate,
            .access = {static_cast<Access::Order>(op.access.order), static_cast<Access::Scope>(op.access.scope),
                       op.access.alignment, op.access.isVolatile},
            .location = api::toLocation(program_.resolve(op.location))};
    for (const ir::Value operand : op.operands) view.operands.push_back(numbers_[operand.index]);
    if (op.target) view.immediate = std::find(enclosing_.rbegin(), enclosing_.rend(), op.target) - enclosing_.rbegin();
    enclosing_.push_back(id);
    for (const ir::Region& region : op.regions) view.regions.push_back(read(region, region.parameters));
    enclosing_.pop_back();
    view.results = define(op.results);
    return view;
  }

  const ir::Program& program_;
  const ir::Kernel& kernel_;
  std::vector<uint32_t> numbers_;
  std::vector<ir::OpId> enclosing_;
  Kernel view_;
};

}  // namespace

Contents read(const Program& program) {
  const ir::Program& source = api::irOf(program);
  Contents contents;
  for (const ir::Global& global : source.globals) {
    const Space space = global.space == ir::Global::Space::Device ? Space::Device : Space::Constant;
    contents.globals.push_back({global.name, space, global.size, global.alignment, global.initializer});
    for (const auto& [offset, target] : global.relocations)
      contents.globals.back().relocations.push_back({offset, target});
  }
  for (const ir::Kernel& kernel : source.kernels) contents.kernels.push_back(Reader(source, kernel).read());
  return contents;
}

}  // namespace rewarp::view
