// The functions of an exported library. backend/cpu/image.h says how the library's own names lead here.

#include <fmt/core.h>

#include <algorithm>

#include "backend/cpu/image.h"
#include "backend/cpu/schedule.h"
#include "backend/cpu/specialization.h"
#include "machine/cpu_parameters.h"
#include "machine/features.h"
#include "port/call/callable.h"
#include "port/exported/description.h"
#include "support/diagnostic_text.h"

// Null in a process without TVM FFI.
#pragma weak TVMFFIErrorSetRaisedFromCStr

extern "C" const rewarp::cpu::abi::Image rewarpImage;

namespace rewarp::port {
namespace {

[[noreturn]] void refuse(std::string code, std::string message, std::string fix) {
  throw Error(Failure::Unsupported,
              Diagnostic{.code = std::move(code), .message = std::move(message), .suggestedFix = std::move(fix)});
}

/// Chooses among the variants that are linked in, as the CPU back end does among those that it compiles.
class LinkedPipeline final : public runtime::Pipeline {
 public:
  LinkedPipeline(const Binding& binding, std::vector<cpu::Variant> variants)
      : binding_(binding),
        variants_(std::move(variants)),
        merged_(cpu::gainsFromMerging(binding.kernel()) ? machine::hostParameters().mergedBlocks : 1) {
    if (const std::string missing = machine::missingFeatures(rewarpImage.features); !missing.empty()) {
      refuse("unsupported_processor",
             fmt::format("kernel {} was exported for {}, and this processor lacks {}", binding.kernel().name,
                         rewarpImage.processor, missing),
             "export it again with a --processor that this machine can run");
    }
  }

  runtime::Artifact prepare(const runtime::Launch& launch) override {
    codeFor(launch);
    return {};
  }

  void run(const runtime::Launch& launch) override {
    cpu::runGrid(codeFor(launch), binding_.program(), binding_.kernel(), launch);
  }

 private:
  cpu::Code codeFor(const runtime::Launch& launch) const {
    const auto found = std::ranges::find(variants_, cpu::variantFor(binding_.kernel(), launch, merged_));
    if (found == variants_.end()) {
      const std::string block = fmt::format("{},{},{}", launch.block.x, launch.block.y, launch.block.z);
      refuse("fixed_block", fmt::format("kernel {} was not exported for blocks of {}", binding_.kernel().name, block),
             "export it again with --block " + block);
    }
    const cpu::abi::CompiledVariant& compiled = rewarpImage.variants[found - variants_.begin()];
    return {compiled.entry, *compiled.info, found->merged};
  }

  const Binding& binding_;
  const std::vector<cpu::Variant> variants_;
  const uint32_t merged_;
};

struct Kernel {
  explicit Kernel(const Description& description)
      : binding(description.bind()),
        callable(binding, std::make_unique<LinkedPipeline>(binding, description.variants)) {}

  Binding binding;
  Callable callable;
};

/// Never destroyed: other threads may be calling while the process exits.
Callable& callable() {
  static Kernel& kernel = *new Kernel(Description::decode({rewarpImage.description, rewarpImage.descriptionSize}));
  return kernel.callable;
}

thread_local std::string lastError;

int report(const Error& error) {
  lastError = renderDiagnostics(error.diagnostics());
  lastError.pop_back();
  return static_cast<int>(error.failure());
}

/// Returns 0 or a Failure.
int attempt(const auto& call) {
  try {
    call(callable());
    return 0;
  } catch (const Error& error) {
    return report(error);
  } catch (const std::bad_alloc&) {
    return report({Failure::Unsupported, Diagnostic{.code = "out_of_memory", .message = "there is too little memory"}});
  } catch (const std::exception& error) {
    return report({Failure::Internal, Diagnostic{.code = "internal_error", .message = error.what()}});
  }
}

}  // namespace

extern "C" int rewarpPackedCall(void*, const TVMFFIAny* arguments, int32_t count, TVMFFIAny* result) {
  if (attempt([&](Callable& kernel) { kernel.callPacked(arguments, count); }) == 0) {
    if (result != nullptr) *result = {};
    return 0;
  }
  if (&TVMFFIErrorSetRaisedFromCStr != nullptr) TVMFFIErrorSetRaisedFromCStr("RuntimeError", lastError.c_str());
  return -1;
}

extern "C" int rewarpPlainCall(const void* const* addresses) {
  return attempt([&](Callable& kernel) { kernel.callPlain(addresses); });
}

extern "C" const char* rewarpLastError() { return lastError.c_str(); }

extern "C" uint32_t rewarpAbiVersion() { return kLibraryAbiVersion; }

}  // namespace rewarp::port
