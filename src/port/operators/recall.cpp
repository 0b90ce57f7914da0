#include "port/operators/recall.h"

#include <fmt/format.h>

#include <algorithm>

#include "port/operators/computation.h"
#include "port/operators/survey.h"
#include "port/spec/tensor.h"

namespace rewarp::port::operators {
namespace {

template <typename Range, typename Item>
bool has(const Range& range, const Item& item) {
  return std::ranges::find(range, item) != range.end();
}

/// Holds one call against one signature, and the operator's definition.
class Fitter {
 public:
  Fitter(const Call& call, const Signature& signature, Candidate& candidate)
      : call_(call),
        signature_(signature),
        candidate_(candidate),
        definition_(findCoreDefinition(candidate.op->definitions, candidate.op->name)) {}

  void fit(const Strings& chips) {
    candidate_.differences = call_.differences;
    for (size_t i = 0; i < std::max(call_.inputs.size(), signature_.inputs.size()); ++i) bindInput(i);
    if (signature_.outputs.empty()) return candidate_.obstacles.push_back("its signature has no output");
    bind(signature_.outputs[0], call_.output, true, 0);
    applySettings();
    definition_ != nullptr ? checkCombinations(chips) : doWithoutDefinition();
    if (!signature_.note.empty()) candidate_.differences.push_back(signature_.note);
  }

 private:
  struct Bound {
    std::string operand;
    bool isOutput;
    std::string dtype;
  };

  bool defines(const std::string& name, bool isOutput) const {
    const auto isIt = [&](const Operand& operand) { return operand.name == name && operand.isOutput == isOutput; };
    return definition_ != nullptr && std::ranges::any_of(definition_->variants[0].operands, isIt);
  }

  /// A signature may have names of its own, which then go by their position.
  std::string operandFor(const std::string& name, bool isOutput, size_t position) const {
    if (definition_ == nullptr || defines(name, isOutput)) return name;
    for (const Operand& operand : definition_->variants[0].operands) {
      if (operand.isOutput == isOutput && position-- == 0) return operand.name;
    }
    return name;
  }

  void bindInput(size_t i) {
    const Call::Tensor* tensor = i < call_.inputs.size() && call_.inputs[i] ? &*call_.inputs[i] : nullptr;
    if (i < signature_.inputs.size()) {
      const Signature::Tensor& wanted = signature_.inputs[i];
      if (tensor != nullptr) return bind(wanted, *tensor, false, i);
      if (wanted.absent.empty())
        candidate_.obstacles.push_back(fmt::format("the kernel has nothing for `{}`", wanted.name));
      candidate_.arguments.emplace_back(wanted.name, wanted.absent);
      return;
    }
    if (tensor == nullptr) return;
    // Geyi's signatures of norms may leave out the weight and the bias that the definition has.
    const std::string usual = i == 1 ? "gamma" : "beta";
    if (call_.facts.contains("epsilon") && defines(usual, false)) return bind({usual}, *tensor, false, i);
    candidate_.obstacles.push_back(fmt::format("it has no input for {}", tensor->name));
  }

  void bind(const Signature::Tensor& wanted, const Call::Tensor& tensor, bool isOutput, size_t position) {
    if (!wanted.ranks.empty() && !has(wanted.ranks, std::ssize(tensor.shape))) {
      candidate_.obstacles.push_back(fmt::format("`{}` has rank {}, and {} has rank {}", wanted.name,
                                                 fmt::join(wanted.ranks, " or "), tensor.name, tensor.shape.size()));
    }
    if (!wanted.dtypes.empty() && !has(wanted.dtypes, tensor.dtype)) {
      candidate_.obstacles.push_back(fmt::format("`{}` is {}, and {} is {}", wanted.name,
                                                 fmt::join(wanted.dtypes, " or "), tensor.name, tensor.dtype));
    }
    hasUntyped_ |= wanted.dtypes.empty();
    bound_.push_back({operandFor(wanted.name, isOutput, position), isOutput, tensor.dtype});
    candidate_.arguments.emplace_back(
        bound_.back().operand, tensor.name + (tensor.view == tensor.shape ? "" : " as " + formatShape(tensor.view)));
    if (!tensor.isContiguous)
      candidate_.differences.push_back(tensor.name + " has gaps, and the operator's tensors are dense");
  }

  void applySettings() {
    std::map<std::string, std::string> unused = call_.facts;
    for (auto [name, value] : signature_.settings) {
      if (const size_t at = value.find('$'); at != std::string::npos) {
        const size_t size = std::min(value.find_first_of("], ", at), value.size()) - at;
        const std::string fact = value.substr(at + 1, size - 1);
        if (!call_.facts.contains(fact)) {
          candidate_.obstacles.push_back(
              fmt::format("its signature sets `{}` from `{}`, which is no fact of this kernel", name, fact));
          continue;
        }
        value.replace(at, size, call_.facts.at(fact));
        unused.erase(fact);
      }
      candidate_.arguments.emplace_back(name, value);
    }
    for (const auto& [fact, value] : unused) {
      if (has(call_.essential, fact)) {
        candidate_.obstacles.push_back(
            fmt::format("the kernel has {} = {}, which its signature cannot set", fact, value));
      } else if (fact == "epsilon" || fact == "scale" || fact == "permutation" || has(signature_.parameters, fact)) {
        candidate_.differences.push_back(
            fmt::format("the kernel has {} = {}; give the operator the same", fact, value));
      }
    }
  }

  bool takes(const Variant& variant, const Combination& combination) const {
    return std::ranges::all_of(bound_, [&](const Bound& bound) {
      for (size_t i = 0; i < variant.operands.size(); ++i) {
        if (variant.operands[i].name != bound.operand || variant.operands[i].isOutput != bound.isOutput) continue;
        return combination.dtypes[i] == bound.dtype && combination.formats[i] == "ND";
      }
      return false;
    });
  }

  void checkCombinations(const Strings& chips) {
    Strings elsewhere;
    const Variant* chosen = nullptr;
    for (const Variant& variant : definition_->variants) {
      if (std::ranges::none_of(variant.combinations, [&](const Combination& it) { return takes(variant, it); }))
        continue;
      for (const std::string& chip : variant.chips) {
        const bool isWanted = chips.empty() || has(chips, chip);
        (isWanted ? candidate_.chips : elsewhere).push_back(chip);
        if (isWanted && chosen == nullptr) chosen = &variant;
      }
    }
    if (chosen != nullptr) return describeOthers(*chosen);
    Strings types;
    for (const Bound& bound : bound_) types.push_back(bound.operand + " " + bound.dtype);
    candidate_.obstacles.push_back(elsewhere.empty() ? fmt::format("no chip has it with {}", fmt::join(types, ", "))
                                                     : fmt::format("the source has it with {} only for {}",
                                                                   fmt::join(types, ", "), fmt::join(elsewhere, ", ")));
  }

  void describeOthers(const Variant& variant) {
    for (const Operand& operand : variant.operands) {
      const auto isIt = [&](const auto& argument) { return argument.first == operand.name; };
      if (operand.presence == "optional" || std::ranges::any_of(candidate_.arguments, isIt)) continue;
      candidate_.differences.push_back(
          fmt::format("the operator also {} `{}`", operand.isOutput ? "writes" : "needs", operand.name));
    }
  }

  void doWithoutDefinition() {
    if (!candidate_.op->definitions.empty() && candidate_.op->unreadable.empty()) {
      candidate_.obstacles.emplace_back("the source has it only for the AI CPU");
    } else if (hasUntyped_) {
      candidate_.obstacles.emplace_back("neither its signature nor a definition that can be read gives its types");
    }
    candidate_.differences.emplace_back(
        "no definition of it was read, so its chips and combinations of types are not checked");
  }

  const Call& call_;
  const Signature& signature_;
  Candidate& candidate_;
  const Definition* definition_;
  std::vector<Bound> bound_;
  bool hasUntyped_ = false;
};

/// None if the signature is of another operator.
std::optional<Candidate> consider(const Operator& op, const Signature& signature, const Intent& intent,
                                  const Computation& computation, const Strings& chips) {
  if (signature.kind != intent.kind) return std::nullopt;
  Candidate candidate{&op, !has(signature.subkinds, intent.subkind)};
  std::optional<Call> call;
  if (candidate.isByFormula) {
    if (!signature.formulas.empty()) call = computation.asFormula(signature);
    if (!call) return std::nullopt;
  } else {
    auto named = computation.asNamed(intent.kind, intent.subkind);
    if (const auto* obstacle = std::get_if<std::string>(&named)) return Candidate{.op = &op, .obstacles = {*obstacle}};
    call = std::get<Call>(std::move(named));
  }
  Fitter(*call, signature, candidate).fit(chips);
  return candidate;
}

}  // namespace

std::vector<const Operator*> Recall::operators() const {
  std::vector<const Operator*> all;
  for (const auto* candidates : {&matches, &misses}) {
    for (const Candidate& candidate : *candidates) all.push_back(candidate.op);
  }
  return all;
}

Strings chipsOf(std::string_view architecture) {
  if (architecture == "dav-2201") return {"ascend910b", "ascend910_93"};
  return architecture == "dav-3510" ? Strings{"ascend950"} : Strings();
}

Recall recall(const Index& index, const Binding& binding, const intent::Recognition& recognition,
              const Strings& chips) {
  const auto* theorem = std::get_if<intent::Theorem>(&recognition);
  if (theorem == nullptr) {
    return {.reason = "what the kernel computes is not proved: " + std::get<intent::Obstacle>(recognition).reason};
  }
  const std::vector<Intent> intents = describeIntents(binding, theorem->plan);
  if (intents.size() != 1)
    return {.reason = fmt::format("the kernel has {} outputs, and a signature describes one", intents.size())};
  const Computation computation(binding, theorem->plan);
  Recall result;
  for (const Operator& op : index.operators) {
    if (!op.hot) continue;
    for (const Signature& signature : index.entryOf(op)->signatures) {
      std::optional<Candidate> candidate = consider(op, signature, intents[0], computation, chips);
      if (!candidate) continue;
      for (const intent::Difference& difference : theorem->differences) {
        if (difference.changesRange) candidate->differences.push_back("in the kernel, " + difference.text);
      }
      const bool matches = candidate->obstacles.empty();
      (matches ? result.matches : result.misses).push_back(std::move(*candidate));
      if (matches) break;
    }
  }
  // A formula with a parameter has other operators as special cases: relu is a leaky one of slope 0.
  if (!std::ranges::all_of(result.matches, &Candidate::isByFormula)) {
    std::erase_if(result.matches, [](const Candidate& match) { return match.isByFormula; });
  }
  if (result.matches.empty()) {
    result.reason = result.misses.empty() ? "no signature of the hotset is what the kernel computes"
                                          : "each operator that computes it has an obstacle";
  }
  return result;
}

}  // namespace rewarp::port::operators
