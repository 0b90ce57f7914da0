#include "api/program.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/provenance.h"
#include "api/problems.h"
#include "api/types.h"
#include "ir/binary.h"
#include "ir/text.h"
#include "ir/walk.h"
#include "runtime/kernel_names.h"

namespace rewarp {

using namespace api;

namespace {

Parameter declare(const ir::Kernel& kernel, const ir::Parameter& declared) {
  const std::vector<ir::Field>& fields = declared.layout.fields;
  const bool isStruct = declared.aggregateSize != 0;
  Parameter parameter{.name = declared.name,
                      .size = declared.aggregateSize,
                      .isRestrict = declared.isRestrict || declared.isDisjoint,
                      .holdsPointers = std::ranges::any_of(
                          fields, [&](const ir::Field& field) { return field.indirections > (isStruct ? 0 : 1); })};
  if (isStruct) return parameter;

  const ir::Type type = kernel.typeOf(declared.value);
  parameter.type = toType(type);
  parameter.size = ir::sizeOf(type);
  if (fields.size() != 1 || !fields[0].element || parameter.holdsPointers) return parameter;
  const Type element = toType(*fields[0].element);
  if (type == ir::Type::Ptr) {
    parameter.element = element;
  } else if (sizeOf(element) == parameter.size) {
    parameter.type = element;
  }
  return parameter;
}

void findAccesses(const ir::Kernel& kernel, std::span<Parameter> parameters) {
  using Kind = analysis::Object::Kind;
  const analysis::Provenance provenance(kernel);
  bool writesAnywhere = false;
  ir::walk(kernel, kernel.body, [&](ir::OpId id) {
    const ir::Op& op = kernel[id];
    if (!op.has(ir::Reads | ir::Writes | ir::Observable) || op.operands.empty()) return;
    for (const analysis::Object object : provenance.of(op.operands[0])) {
      writesAnywhere |= object.kind == Kind::Unknown && op.has(ir::Writes);
      if (object.kind != Kind::Parameter) continue;
      parameters[object.index].isRead |= op.has(ir::Reads | ir::Observable);
      parameters[object.index].isWritten |= op.has(ir::Writes);
    }
  });
  // Where the analysis loses sight of a pointer, its declaration is all there is to go by.
  for (uint32_t i = 0; i < parameters.size(); ++i) {
    if (!provenance.escapes({Kind::Parameter, i})) continue;
    parameters[i].isRead = true;
    parameters[i].isWritten |= writesAnywhere && !kernel.parameters[i].layout.spelling.starts_with("const ");
  }
}

Signature signatureOf(const ir::Program& program, const ir::Kernel& kernel) {
  Signature signature{kernel.name, {}, kernel.maxThreads, toLocation(program.resolve(kernel.location)), kernel.symbol};
  for (const ir::Parameter& parameter : kernel.parameters) signature.parameters.push_back(declare(kernel, parameter));
  findAccesses(kernel, signature.parameters);
  return signature;
}

}  // namespace

Program api::adopt(runtime::LoadedProgram loaded) {
  auto data = std::make_shared<Program::Data>();
  data->loaded = std::move(loaded);
  return Program(std::move(data));
}

Program api::wrap(ir::Program program) {
  return adopt({.program = std::make_shared<const ir::Program>(std::move(program)), .ignoresEntry = true});
}

Result<Program> Program::parse(std::string_view text, std::string_view name) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return guard([&] { return wrap(ir::parse(text, name)); });
}

Result<Program> Program::decode(std::string_view bytes, std::string_view name) {
  return guard([&] { return wrap(ir::decode(bytes, name)); });
}

Result<Program> Program::load(const std::filesystem::path& file, const LoadOptions& options) {
  return guard([&] {
    return adopt(
        runtime::loadProgram(file, {options.entry, options.includeDirs, options.defines, options.extraSources}));
  });
}

std::string Program::print() const { return ir::print(irOf(*this)); }

std::string Program::encode() const { return ir::encode(irOf(*this)); }

std::span<const Signature> Program::kernels() const {
  std::call_once(data_->analysed, [&] {
    for (const ir::Kernel& kernel : irOf(*this).kernels) data_->signatures.push_back(signatureOf(irOf(*this), kernel));
  });
  return data_->signatures;
}

Result<size_t> Program::findKernel(std::string_view name) const {
  const ir::Program& program = irOf(*this);
  if (name.empty() && program.kernels.size() == 1) return 0;
  const std::vector<size_t> named = runtime::kernelsNamed(program, name);
  if (named.size() == 1) return named[0];
  if (program.kernels.empty()) {
    return Problem{.code = "unknown_entry",
                   .message = "the Program has no kernel",
                   .suggestedFix = "to instantiate a kernel template, give it as LoadOptions::entry"};
  }
  const std::string fix = fmt::format("name one of these: {}", fmt::join(runtime::kernelChoices(program), "; "));
  const auto problem = [&](const char* code, std::string message) {
    return Problem{Problem::Kind::BadInput, code, std::move(message), fix};
  };
  if (name.empty()) return problem("ambiguous_entry", "nothing says which kernel to use");
  if (named.empty()) return problem("unknown_entry", fmt::format("no kernel is named `{}`", name));
  return problem("ambiguous_entry", fmt::format("{} kernels are named `{}`", named.size(), name));
}

Result<Program> Program::only(size_t kernel) const {
  return guard([&] {
    const ir::Program& all = irOf(*this);
    if (kernel >= all.kernels.size()) {
      refuse(Failure::BadInput, "unknown_entry", fmt::format("there is no kernel {}", kernel),
             "take the index from findKernel");
    }
    return all.kernels.size() == 1 ? *this : wrap({all.files, all.globals, {all.kernels[kernel]}});
  });
}

}  // namespace rewarp
