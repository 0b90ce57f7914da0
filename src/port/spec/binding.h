#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ir/program.h"
#include "port/spec/recipe.h"
#include "port/spec/spec.h"
#include "runtime/launch.h"

namespace rewarp::port {

/// A `__constant__` or `__device__` variable that the spec gives.
struct VariableBinding {
  size_t global = 0;  ///< Index into Program::globals.
  Recipe recipe;
  /// An output tensor that serves as the variable's storage, in place of the recipe.
  std::optional<size_t> storage;
};

/// A spec matched with a kernel's parameters by name, and checked against their types.
class Binding {
 public:
  /// Throws a BadInput Error that lists every disagreement. What the spec merely leaves out is in `missing`.
  Binding(Spec spec, std::shared_ptr<const ir::Program> program, size_t kernel);

  /// Use this one from here on: it also has a symbol for each scalar parameter, and the binding's warnings.
  const Spec& spec() const { return spec_; }
  const ir::Program& program() const { return *program_; }
  const ir::Kernel& kernel() const { return program_->kernels[kernel_]; }
  /// As Backend::createPipeline takes them.
  const std::shared_ptr<const ir::Program>& sharedProgram() const { return program_; }
  size_t kernelIndex() const { return kernel_; }

  /// Errors with the codes missing_launch, missing_dtype, missing_shape, missing_symbol and missing_argument.
  const std::vector<Diagnostic>& missing() const { return missing_; }
  /// Throws them, if there are any.
  void requireComplete() const;

  /// Indices into Spec::tensors of all that a parameter or a global leads to, through struct fields and tables too.
  std::vector<size_t> tensorsOfParameter(size_t parameter) const;
  std::vector<size_t> tensorsOfGlobal(size_t global) const;
  /// The tensor that the parameter itself points to.
  std::optional<size_t> tensorAt(size_t parameter) const;

  const std::vector<Recipe>& parameters() const { return parameters_; }
  const std::vector<VariableBinding>& variables() const { return variables_; }
  const std::vector<Recipe>& tables() const { return tables_; }

 private:
  void bindParameter(const ir::Parameter& parameter);
  void bindVariable(size_t index, const Node& argument);
  void bindOtherNames(std::vector<Diagnostic>& errors);
  void rejectUnusedNames(std::vector<Diagnostic>& errors) const;
  Diagnostic noSuchName(const std::string& name, const Origin& origin) const;
  void checkValues(std::vector<Diagnostic>& errors) const;
  void listMissing();
  void warnOfUnsetConstants();
  void collectTensors(const Recipe& recipe, std::vector<size_t>& found) const;

  Spec spec_;
  std::shared_ptr<const ir::Program> program_;
  size_t kernel_;
  std::vector<Recipe> parameters_;
  std::vector<VariableBinding> variables_;
  std::vector<Recipe> tables_;
  std::vector<Diagnostic> missing_;
};

}  // namespace rewarp::port
