#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "backend/ascendc/vector/refusal.h"
#include "backend/ascendc/vector/stages.h"

namespace rewarp::tilelang {

using ascendc::vector::bitOf;
using ascendc::vector::Refusal;
using intent::AxisId;
using intent::NodeId;
using intent::Size;
using intent::TilePlan;

enum class Dialect : uint8_t { Cpu, Ascend950, AscendA2 };

/// Lines of Python.
class Script {
 public:
  void line(const std::string& text) { text_ += std::string(depth_ * 4, ' ') + text + "\n"; }
  /// Adds the colon.
  void open(const std::string& header) {
    line(header + ":");
    ++depth_;
  }
  size_t depth() const { return depth_; }
  void closeTo(size_t depth) { depth_ = depth; }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  size_t depth_ = 0;
};

/// Gives out names that differ from each other, and from those that the Python around them or the C under them uses.
class Names {
 public:
  std::string fresh(const std::string& base);

 private:
  std::set<std::string> used_;
};

/// What the kernels of one file share.
struct Module {
  Dialect dialect = Dialect::Cpu;
  TilePlan plan;  ///< In stages, with names from `names`.
  bool isForOneShape = false;
  Names names;
  std::vector<std::string> variables;  ///< Each variable of a Size, as the host spells it.
  /// For each parameter, the tensor that loads read: itself, or a copy from before the launch.
  std::vector<std::string> sources;
  std::vector<int64_t> values;  ///< Of the variables, for the dialect whose sizes are constants.
};

/// The parameters of one T.prim_func, which are gathered as its body asks for them.
class Signature {
 public:
  explicit Signature(const Module& module) : module_(module), names_(module.names) {}

  /// For a variable of the body.
  std::string fresh(const std::string& base) { return names_.fresh(base); }

  std::string extent(AxisId axis);
  /// The name under which the kernel loads or stores a parameter.
  std::string tensor(uint32_t index, bool isWritten);
  /// Such as "x[i * x_i_stride + j]".
  std::string element(const TilePlan::Access& access, const std::map<AxisId, std::string>& indices, bool isWritten);
  /// A parameter that the host gives `value`.
  std::string scalar(const std::string& name, const std::string& dtype, const std::string& value);

  /// The function with this body, which is not yet indented.
  std::string define(const std::string& name, const std::string& body) const;
  std::string call(const std::string& name) const;

 private:
  struct Parameter {
    std::string key;
    std::string name;
    std::string annotation;
    std::string value;
  };

  std::string size(const std::string& name, const Size& value);

  const Module& module_;
  std::vector<Parameter> tensors_;
  std::vector<Parameter> scalars_;
  std::string lengths_;
  Names names_;
};

/// A T.prim_func, and the host's statement that runs it.
struct Kernel {
  std::string definition;
  std::string call;
};

/// Such as "bfloat16". Integers are signed.
std::string dtypeOf(ir::Type type);
/// That of a tensor's elements in a kernel.
std::string storedAs(ir::Type type, Dialect dialect);

}  // namespace rewarp::tilelang
