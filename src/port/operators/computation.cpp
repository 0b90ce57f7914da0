#include "port/operators/computation.h"

#include <fmt/format.h>

#include <algorithm>

#include "intent/plan/notation.h"
#include "intent/plan/patterns.h"
#include "port/contract/recognize.h"
#include "port/spec/tensor.h"

namespace rewarp::port::operators {

using intent::AxisId;
using intent::NodeId;
using Axes = std::vector<AxisId>;

Computation::Computation(const Binding& binding, const intent::TilePlan& plan)
    : binding_(binding),
      shape_(std::get<intent::Shape>(shapeOf(binding, binding.spec().values()))),
      plan_(specialize(plan, shape_.values(binding.kernel()))) {}

Call::Tensor Computation::tensorOf(const intent::TilePlan::Access& access) const {
  const TensorSpec& declared = binding_.spec().tensors[*binding_.tensorAt(access.tensor)];
  const TensorType type = TensorType::evaluate(declared, binding_.spec().values());
  return {declared.name, std::string(nameOf(type.dtype)), type.shape, type.shape, type.isContiguous()};
}

/// Finds the part of each tensor and scalar in a plan that has the form which its name promises.
class Computation::Reader : intent::Patterns {
 public:
  explicit Reader(const Computation& computation)
      : Patterns(computation.plan_),
        computation_(computation),
        output_(plan_.outputs[0].access),
        root_(plan_.outputs[0].value),
        axes_(axesOf(output_)) {
    for (const NodeId id : nodesUnder(plan_, root_)) {
      if (plan_[id].kind == Kind::Load) loads_.push_back(&plan_[id].access);
      if (plan_[id].kind == Kind::Reduce) fold_ = plan_[id].axis;
    }
  }

  std::variant<Call, std::string> read(const std::string& kind, const std::string& subkind) && {
    loads_.push_back(&output_);
    for (const Access* access : loads_) {
      const std::string& name = plan_.parameters[access->tensor].name;
      if (!computation_.binding_.tensorAt(access->tensor)) return name + " is not a tensor of the spec";
      if (!computation_.shape_.arguments[access->tensor].order.empty())
        return name + " is not stored in row-major order";
    }
    loads_.pop_back();
    call_.output = viewOf(output_, axes_);
    if (kind == "elementwise" || kind == "copy") elementwise();
    if (kind == "transpose") transpose();
    if (kind == "reduce") subkind.ends_with("_norm") ? norm() : row();
    if (kind == "matmul" && !matmul()) return "its factors are vectors, or are not matrices under the output's batch";
    if (kind == "attention" && !attention()) return "its tensors are packed, share heads, or have another layout";
    return std::move(call_);
  }

 private:
  Axes axesOf(const Access& access) const { return axesByStride(plan_, access); }

  Call::Tensor viewOf(const Access& access, const Axes& axes) const {
    Call::Tensor tensor = computation_.tensorOf(access);
    tensor.view.clear();
    for (const AxisId axis : axes)
      tensor.view.push_back(std::ranges::count(axesOf(access), axis) != 0 ? extentOf(axis) : 1);
    return tensor;
  }

  void add(const Access& access) { call_.inputs.emplace_back(viewOf(access, axesOf(access))); }

  /// `usual` is the value that an operator without such an argument has.
  void state(const std::string& fact, const std::string& value, std::string_view usual) {
    call_.facts[fact] = value;
    if (value != usual) call_.essential.push_back(fact);
  }

  /// The product of the factors that depend on no tensor.
  std::string scaleOf(const Nodes& all) const {
    Strings texts;
    for (const NodeId id : all) {
      if (isUniform(id) && !isConstant(id, 1)) texts.push_back(notate(plan_, id, all.size() > 1 ? 2 : 0));
    }
    return texts.empty() ? "1" : fmt::format("{}", fmt::join(texts, " * "));
  }

  void elementwise() {
    const Node& top = plan_[strip(root_)];
    if (loads_.size() == 2) loads_ = {load(top.operands[0]), load(top.operands[1])};
    for (const Access* input : loads_) call_.inputs.emplace_back(viewOf(*input, axes_));
    call_.facts["dtype"] = call_.output.dtype;
    if (std::ranges::any_of(call_.inputs, [&](const auto& input) { return input->shape != call_.output.shape; }))
      return;
    call_.output.view = call_.output.shape;
    for (auto& input : call_.inputs) input->view = input->shape;
  }

  void transpose() {
    add(*loads_[0]);
    const Axes from = axesOf(*loads_[0]);
    std::vector<int64_t> permutation;
    for (const AxisId axis : axes_) permutation.push_back(std::ranges::find(from, axis) - from.begin());
    call_.facts["permutation"] = formatShape(permutation);
  }

  /// The load that a fold takes, or the same tensor's at the output's own place.
  const Access& rowTensor() const {
    const auto isFolded = [&](const Access* access) { return access->strides.contains(fold_); };
    const auto folded = std::ranges::find_if(loads_, isFolded);
    return **(folded == loads_.end() ? loads_.begin() : folded);
  }

  void addRows() {
    Call::Tensor& x = *call_.inputs.emplace_back(computation_.tensorOf(rowTensor()));
    const int64_t length = extentOf(fold_);
    if (x.shape.empty() || x.shape.back() != length) {
      x.view = viewOf(rowTensor(), axesOf(rowTensor())).view;
      if (length == 1) x.view.push_back(1);
    }
    const bool isFolded = axesOf(rowTensor()).size() > axes_.size();
    call_.output.view.assign(x.view.begin(), x.view.end() - (isFolded ? 1 : 0));
    call_.facts["axis"] = std::to_string(x.view.size() - 1);
    call_.facts["row_shape"] = fmt::format("[{}]", length);
  }

  void row() {
    addRows();
    if (std::ranges::any_of(loads_,
                            [&](const Access* access) { return *access == output_ && access != &rowTensor(); }) &&
        output_.tensor != rowTensor().tensor) {
      call_.differences.push_back(
          fmt::format("the kernel adds the sum to what {} holds; the operator overwrites it", call_.output.name));
    }
  }

  void norm() {
    addRows();
    const std::vector<Nodes> parts = addends(root_);
    const Node* padded = map(map(parts[0][1], ir::Opcode::Rsqrt)->operands[0], ir::Opcode::FAdd);
    call_.facts["epsilon"] = padded != nullptr ? notate(plan_, padded->operands[1]) : "0";
    call_.inputs.resize(parts.size() == 2 ? 3 : parts[0].size() - 1);
    if (parts[0].size() == 3) call_.inputs[1] = viewOf(*load(parts[0][2]), axesOf(*load(parts[0][2])));
    if (parts.size() == 2) call_.inputs[2] = viewOf(*load(parts[1][0]), axesOf(*load(parts[1][0])));
  }

  /// The two loads of a scaled sum of products. The scales stay in `all`.
  Nodes pairOf(Nodes& all) const {
    const Nodes inner = factors(sum(withoutScales(all)[0])->operands[0]);
    all.insert(all.end(), inner.begin(), inner.end());
    return withoutScales(inner);
  }

  bool matmul() {
    std::vector<Nodes> parts = addends(root_);
    if (sum(withoutScales(parts[0]).at(0)) == nullptr) std::swap(parts[0], parts[1]);
    Nodes pair = pairOf(parts[0]);
    if (axes_.size() < 2) return false;
    const AxisId rows = axes_[axes_.size() - 2];
    const AxisId columns = axes_.back();
    if (!dependsOn(pair[0], rows) || dependsOn(pair[0], columns)) std::swap(pair[0], pair[1]);
    for (const int side : {0, 1}) {
      const Axes own = axesOf(*load(pair[side]));
      Axes plain(axes_.begin(), axes_.end() - 2);
      std::erase_if(plain, [&](AxisId axis) { return !dependsOn(pair[side], axis); });
      if (!plain.empty() && plain.size() != axes_.size() - 2) return false;
      plain.insert(plain.end(), {side == 0 ? rows : fold_, side == 0 ? fold_ : columns});
      state(side == 0 ? "transpose_a" : "transpose_b", own == plain ? "false" : "true", "false");
      if (own != plain) std::swap(plain.back(), plain[plain.size() - 2]);
      if (own != plain) return false;
      add(*load(pair[side]));
    }
    state("alpha", scaleOf(parts[0]), "1");
    state("beta", parts.size() == 2 ? scaleOf(parts[1]) : "0", "0");
    if (parts.size() == 2) add(*load(withoutScales(parts[1])[0]));
    return true;
  }

  bool attention() {
    const Node& weighted = *sum(map(root_, ir::Opcode::FDiv)->operands[0]);
    const Nodes terms = factors(weighted.operands[0]);
    const NodeId exponent = map(terms[0], ir::Opcode::Exp)->operands[0];
    const Node* shifted = map(exponent, ir::Opcode::FSub);
    Nodes score = factors(shifted != nullptr ? shifted->operands[0] : exponent);
    const AxisId depth = sum(withoutScales(score)[0])->axis;
    const Nodes pair = pairOf(score);
    const auto query =
        std::ranges::find_if(axes_, [&](AxisId axis) { return dependsOn(pair[0], axis) && !dependsOn(pair[1], axis); });
    if (query == axes_.end()) return false;
    const size_t at = query - axes_.begin();
    const bool hasHeadsFirst = at == 2 && axes_.size() == 4;
    // Axes before the sequence make the batch, and those after it the heads.
    const auto view = [&](const Access& access, AxisId sequence, AxisId last) -> std::optional<Call::Tensor> {
      Axes expected = axes_;
      expected[at] = sequence;
      expected.back() = last;
      if (axesOf(access) != expected || access.offset != 0) return std::nullopt;
      Call::Tensor tensor = viewOf(access, expected);
      if (hasHeadsFirst) return tensor;
      tensor.view = {1, extentOf(sequence), 1, extentOf(last)};
      for (size_t i = 0; i + 1 < axes_.size(); ++i) tensor.view[i < at ? 0 : 2] *= i == at ? 1 : extentOf(axes_[i]);
      return tensor;
    };
    call_.inputs = {view(*load(pair[0]), *query, depth), view(*load(pair[1]), weighted.axis, depth),
                    view(*load(terms[1]), weighted.axis, axes_.back())};
    if (std::ranges::any_of(call_.inputs, [](const auto& input) { return !input; })) return false;
    call_.output = *view(output_, *query, axes_.back());
    call_.facts["layout"] = hasHeadsFirst ? "BNSD" : "BSND";
    call_.facts["heads"] = std::to_string(call_.output.view[hasHeadsFirst ? 1 : 2]);
    call_.facts["scale"] = scaleOf(score);
    return true;
  }

  const Computation& computation_;
  const Access& output_;
  const NodeId root_;
  const Axes axes_;
  std::vector<const Access*> loads_;
  AxisId fold_ = 0;
  Call call_;
};

std::variant<Call, std::string> Computation::asNamed(const std::string& kind, const std::string& subkind) const {
  return Reader(*this).read(kind, subkind);
}

}  // namespace rewarp::port::operators
