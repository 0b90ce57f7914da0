#include "backend/ptx/kernel.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "api/problems.h"
#include "api/types.h"
#include "backend/device/variants.h"
#include "backend/ptx/compilation.h"
#include "backend/ptx/select/names.h"
#include "intent/plan/guard.h"

namespace rewarp::nvptx {
namespace {

/// A kernel whose shape keeps changing would spend its time in proofs.
constexpr size_t kMostProvedShapes = 16;

uint64_t addressOf(const Binding& binding) {
  return binding.memory != nullptr ? binding.memory->address() + binding.offset : 0;
}

intent::Shape shapeOf(const Launch& launch) {
  intent::Shape shape{api::toDim3(launch.grid), api::toDim3(launch.block), launch.sharedBytes};
  for (const Binding& binding : launch.arguments) {
    intent::Shape::Argument& argument = shape.arguments.emplace_back();
    if (binding.memory != nullptr) argument = {addressOf(binding), binding.size};
    if (binding.host != nullptr)
      std::memcpy(&argument.bits, binding.host, std::min(binding.size, sizeof argument.bits));
  }
  return shape;
}

bool isDisjoint(const Launch& launch) {
  std::set<const DeviceMemory*> seen;
  const auto isNew = [&](const Binding& binding) {
    return binding.memory == nullptr || seen.insert(binding.memory).second;
  };
  return std::ranges::all_of(launch.arguments, isNew) && std::ranges::all_of(launch.globals, isNew);
}

bool pointsToHalves(const ir::Parameter& parameter) {
  return std::ranges::any_of(parameter.layout.fields, [](const ir::Field& field) {
    return field.element == DataType::Float16 || field.element == DataType::BFloat16;
  });
}

class PtxKernel final : public device::Kernel {
 public:
  PtxKernel(Gpu& gpu, const Settings& settings, std::shared_ptr<const ir::Program> program, bool optimize,
            bool substitutes)
      : gpu_(gpu),
        settings_(settings),
        program_(std::move(program)),
        kernel_(program_->kernels[0]),
        optimize_(optimize),
        triesProofs_(substitutes && (settings.allowsTf32 || std::ranges::any_of(kernel_.parameters, pointsToHalves)) &&
                     findMultiplication(kernel_)) {}

  void prepare(const Launch& launch) override { choose(launch, shapeOf(launch)); }

  std::optional<runtime::Substitution> substitution() const override {
    const std::scoped_lock lock(mutex_);
    return latest_;
  }

  void run(const Launch& launch) override {
    const intent::Shape shape = shapeOf(launch);
    const auto [lowered, module, proved] = choose(launch, shape);
    std::unique_ptr<device::Memory> log;
    std::vector<uint64_t> further;
    if (!lowered.log.sites.empty()) {
      log = gpu_.allocate(lowered.log.size());
      log->write(0, std::vector<std::byte>(lowered.log.headerSize()));
      further.push_back(log->address());
    }
    for (const uint32_t global : lowered.globals) further.push_back(addressOf(launch.globals[global]));

    std::vector<const void*> arguments;
    for (const Binding& binding : launch.arguments) {
      const void* bits = &shape.arguments[arguments.size()].bits;
      arguments.push_back(binding.host != nullptr ? binding.host : bits);
    }
    for (const uint64_t& address : further) arguments.push_back(&address);

    Dispatch dispatch{entryName(kernel_),    shape.grid,    shape.block, launch.sharedBytes, arguments,
                      lowered.isCooperative, launch.timeout};
    if (launch.warn)
      dispatch.warn = [&](const Diagnostic& warning) { launch.warn(api::toProblem(warning, Failure::KernelFault)); };
    if (proved != nullptr) {
      dispatch.entry += Product::kEntrySuffix;
      dispatch.grid = {static_cast<uint32_t>(proved->product.blocks())};
      dispatch.block = {Product::kThreads};
      dispatch.sharedBytes = 0;
    }
    locateErrors([&] { module.launch(dispatch); });
    if (log)
      replayLog(lowered.log, [&](uint64_t at, std::span<std::byte> bytes) { log->read(at, bytes); }, *program_, launch);
  }

 private:
  struct Form {
    LowerOptions options;
    Lowered lowered;
    bool gainsFromMultiples;
  };

  struct Choice {
    const Lowered& lowered;
    Module& module;
    const ProvedProduct* proved;
  };

  using Proof = std::variant<ProvedProduct, std::string>;

  /// The driver knows no source.
  template <typename Action>
  void locateErrors(const Action& action) const {
    try {
      action();
    } catch (const Error& error) {
      std::vector<Diagnostic> diagnostics = error.diagnostics();
      if (diagnostics[0].location.line == 0) diagnostics[0].location = program_->resolve(kernel_.location);
      throw Error(error.failure(), std::move(diagnostics));
    }
  }

  /// Null unless this launch can run on the tensor cores.
  const ProvedProduct* findProduct(const intent::Shape& shape) {
    const std::scoped_lock lock(mutex_);
    const std::vector<uint64_t> key = keyOf(kernel_, shape);
    if (!proofs_.contains(key) && proofs_.size() < kMostProvedShapes) {
      proofs_.emplace(key, proveProduct(*program_, shape, *settings_.architecture, settings_.allowsTf32));
    }
    const auto found = proofs_.find(key);
    if (found == proofs_.end()) {
      latest_ = {.reason = "it has had too many shapes to prove another"};
    } else if (const auto* proved = std::get_if<ProvedProduct>(&found->second); proved == nullptr) {
      latest_ = {.reason = std::get<std::string>(found->second)};
    } else if (const auto need = whyNot(proved->theorem.guard, proved->theorem.plan, shape)) {
      latest_ = {.reason = "the proof's guard fails: it " + *need};
    } else {
      latest_ = {proved->describe(), "the tensor cores take it", proved->expression,
                 proved->theorem.level == intent::Level::AllShapes ? "all_shapes" : "this_shape"};
      return proved;
    }
    return nullptr;
  }

  Choice choose(const Launch& launch, const intent::Shape& shape) {
    const bool disjoint = launch.maySpeculate && isDisjoint(launch);
    const Form& form = forms_.get({shape.block.x, shape.block.y, shape.block.z, disjoint}, [&] {
      const LowerOptions options{settings_.architecture, shape.block, optimize_, disjoint, true};
      Lowered lowered = lower(*program_, options);
      const bool gains = gainsFromMultiples(lowered, options);
      return Form{options, std::move(lowered), gains};
    });
    const ProvedProduct* proved = triesProofs_ ? findProduct(shape) : nullptr;
    std::vector<uint32_t> multiples;
    if (proved != nullptr || (form.gainsFromMultiples && launch.maySpeculate)) multiples = multiplesOf(kernel_, shape);
    const std::unique_ptr<Module>& module = modules_.get({&form, proved, multiples}, [&] {
      std::unique_ptr<Module> loaded;
      locateErrors(
          [&] { loaded = gpu_.load(Compilation(form.lowered, form.options, multiples, proved).run(settings_.store)); });
      return loaded;
    });
    return {form.lowered, *module, proved};
  }

  Gpu& gpu_;
  const Settings& settings_;
  const std::shared_ptr<const ir::Program> program_;
  const ir::Kernel& kernel_;
  const bool optimize_;
  const bool triesProofs_;
  device::Variants<std::tuple<uint32_t, uint32_t, uint32_t, bool>, Form> forms_;
  device::Variants<std::tuple<const Form*, const ProvedProduct*, std::vector<uint32_t>>, std::unique_ptr<Module>>
      modules_;
  mutable std::mutex mutex_;
  std::optional<runtime::Substitution> latest_;
  std::map<std::vector<uint64_t>, Proof> proofs_;
};

}  // namespace

std::unique_ptr<device::Kernel> createKernel(Gpu& gpu, const Settings& settings,
                                             std::shared_ptr<const ir::Program> program, bool optimize,
                                             bool substitutes) {
  return std::make_unique<PtxKernel>(gpu, settings, std::move(program), optimize, substitutes);
}

}  // namespace rewarp::nvptx
