#include <fmt/core.h>

#include <algorithm>

#include "api/problems.h"
#include "api/program.h"
#include "api/types.h"
#include "backend/ptx/emit.h"

namespace rewarp {

using namespace api;

namespace {

/// Further apart than any two arrays are long.
constexpr uint64_t kAddressSpacing = uint64_t{1} << 48;

intent::Shape bind(const Program& program, const PtxLaunch& launch) {
  const ir::Kernel& kernel = irOf(program).kernels[0];
  const auto misfit = [&](const std::string& reason) {
    refuse(Failure::BadInput, "bad_binding", fmt::format("the launch does not fit `{}`: {}", kernel.name, reason),
           "give each pointer an array and each scalar a number, by its name", program.kernels()[0].location);
  };
  for (const auto& [name, argument] : launch.arguments) {
    const auto parameter = std::ranges::find(kernel.parameters, name, &ir::Parameter::name);
    if (parameter == kernel.parameters.end()) misfit(fmt::format("it has no parameter `{}`", name));
    if (parameter->aggregateSize != 0) misfit(fmt::format("`{}` is a struct, and takes nothing here", name));
  }

  intent::Shape shape{toDim3(launch.grid), toDim3(launch.block), launch.sharedBytes};
  for (const ir::Parameter& parameter : kernel.parameters) {
    const uint64_t address = (shape.arguments.size() + 1) * kAddressSpacing;
    intent::Shape::Argument& bound =
        shape.arguments.emplace_back(intent::Shape::Argument{address, parameter.aggregateSize});
    if (parameter.aggregateSize != 0) continue;
    const auto given = launch.arguments.find(parameter.name);
    if (given == launch.arguments.end()) misfit(fmt::format("nothing is given for `{}`", parameter.name));
    const ir::Type type = kernel.typeOf(parameter.value);
    const auto* array = std::get_if<PtxLaunch::Array>(&given->second);
    const auto* integer = std::get_if<int64_t>(&given->second);
    const uint64_t bits = integer != nullptr ? *integer & allOnes(type) : 0;
    if (type == ir::Type::Ptr && array != nullptr) {
      bound = {array->bytes == 0 ? 0 : address, array->bytes};
    } else if (isFloat(type) && array == nullptr) {
      bound = {encodeFloat(integer != nullptr ? static_cast<double>(*integer) : std::get<double>(given->second), type)};
    } else if (isInteger(type) && integer != nullptr &&
               (bits == uint64_t(*integer) || signExtend(bits, type) == *integer)) {
      bound = {bits};
    } else {
      misfit(fmt::format("`{}` is of type {}, and cannot hold what is given", parameter.name, nameOf(type)));
    }
  }
  return shape;
}

template <typename Work>
auto onKernel(const Result<Program>& whole, const PtxOptions& options, const Work& work) {
  return guard([&] {
    const Program all = take(whole);
    const Program program = take(all.only(take(all.findKernel(options.kernel))));
    return work(irOf(program), options, options.launch ? std::optional(bind(program, *options.launch)) : std::nullopt);
  });
}

}  // namespace

Result<PtxModule> emitPtx(const Result<Program>& program, const PtxOptions& options) {
  return onKernel(program, options, nvptx::emit);
}

Result<PtxAudit> auditPtx(const Result<Program>& program, const PtxOptions& options) {
  return onKernel(program, options, nvptx::audit);
}

}  // namespace rewarp
