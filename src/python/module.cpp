#include <fmt/core.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "backend/catalog/catalog.h"
#include "backend/registry/router.h"
#include "borrower.h"
#include "port/call/callable.h"
#include "port/contract/accesses.h"
#include "port/spec/source.h"
#include "runtime/substitution.h"
#include "support/diagnostic_json.h"
#include "support/diagnostic_text.h"
#include "support/installation.h"

namespace nb = nanobind;

namespace rewarp::python {
namespace {

using Path = std::filesystem::path;

/// A diagnostic quotes the user's files, whose bytes need not be UTF-8.
nb::object render(std::span<const Diagnostic> diagnostics) {
  const std::string text = renderDiagnostics(diagnostics);
  return nb::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace").attr("rstrip")();
}

port::Binding bindSource(const Path& source, port::Spec spec) {
  if (spec.source.files.empty()) spec.source.files.emplace_back();
  spec.source.files.front() = source;
  const runtime::LoadedProgram loaded = port::loadSource(spec.source);
  const size_t kernel = port::selectKernel(spec.source, loaded);
  return {std::move(spec), loaded.program, kernel};
}

class Kernel {
 public:
  Kernel(const Path& source, const Path& spec, std::string_view backend, bool substitute)
      : backend_(catalog::find(backend)),
        binding_(bindSource(source, port::loadSpec(spec))),
        warnings_(port::checkAccess(binding_)),
        callable_(binding_, createPipeline(backend == "auto", substitute)) {
    warnings_.insert(warnings_.begin(), binding_.spec().warnings.begin(), binding_.spec().warnings.end());
  }

  const std::string& name() const { return binding_.kernel().name; }
  std::string_view backend() const { return (router_ != nullptr ? *router_->latest().backend : backend_).name(); }
  std::string routing() const { return router_ != nullptr ? router_->latest().reason : ""; }
  std::optional<runtime::Substitution> substitution() const { return pipeline_->substitution(); }
  const std::vector<Diagnostic>& warnings() const { return warnings_; }
  std::string describe() const {
    return fmt::format("<rewarp kernel {} on {}>", callable_.signature().describe(), backend());
  }

  void call(const nb::args& args, const nb::kwargs& kwargs) {
    Borrower borrower(args.size() + kwargs.size());
    std::vector<port::CallValue> positional;
    positional.reserve(args.size());
    for (const nb::handle value : args) positional.push_back(borrower.borrow(value));
    std::vector<port::Keyword> keywords;
    keywords.reserve(kwargs.size());
    for (const auto [name, value] : kwargs)
      keywords.push_back({nb::cast<std::string_view>(name), borrower.borrow(value)});

    const nb::gil_scoped_release released;
    callable_.call(positional, keywords);
  }

 private:
  std::unique_ptr<runtime::Pipeline> createPipeline(bool isRouted, bool substitute) {
    const runtime::CompileOptions options{.substitute = substitute ? runtime::substituteFromEnvironment()
                                                                   : runtime::Substitute::Never};
    std::unique_ptr<runtime::Pipeline> pipeline =
        isRouted ? std::make_unique<registry::Router>(catalog::candidates(), binding_.sharedProgram(),
                                                      binding_.kernelIndex(), options)
                 : backend_.createPipeline(binding_.sharedProgram(), binding_.kernelIndex(), options);
    pipeline_ = pipeline.get();
    if (isRouted) router_ = static_cast<const registry::Router*>(pipeline_);
    return pipeline;
  }

  const runtime::Backend& backend_;
  const runtime::Pipeline* pipeline_ = nullptr;
  const registry::Router* router_ = nullptr;  ///< The pipeline, for "auto".
  port::Binding binding_;
  std::vector<Diagnostic> warnings_;
  port::Callable callable_;
};

nb::tuple load(const Path& source, const Path& spec, std::string_view backend, bool substitute) {
  std::unique_ptr<Kernel> kernel;
  {
    const nb::gil_scoped_release released;
    kernel = std::make_unique<Kernel>(source, spec, backend, substitute);
  }
  nb::list warnings;
  for (const Diagnostic& warning : kernel->warnings()) warnings.append(render({&warning, 1}));
  return nb::make_tuple(nb::cast(kernel.release(), nb::rv_policy::take_ownership), warnings);
}

void translate(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object exception =
        nb::module_::import_("rewarp.errors")
            .attr("_from_report")(static_cast<int>(error.failure()), render(error.diagnostics()),
                                  printDiagnosticsJson(error.diagnostics()));
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares the parameter.
NB_MODULE(_rewarp, module) {
  // Daemon threads and other libraries keep objects alive at exit, which is no news to a user.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = installation::version();
  module.attr("prefix") = installation::prefix();
  module.def("load", load);
  nb::class_<runtime::Substitution>(module, "Substitution")
      .def_prop_ro("replaced", [](const runtime::Substitution& self) { return !self.replacement.empty(); })
      .def_ro("replacement", &runtime::Substitution::replacement)
      .def_ro("reason", &runtime::Substitution::reason)
      .def_ro("expression", &runtime::Substitution::expression)
      .def_ro("proof", &runtime::Substitution::proof)
      .def("__repr__", [](const runtime::Substitution& self) { return fmt::format("<{}>", describe(self)); });
  nb::class_<Kernel>(module, "Kernel", nb::is_weak_referenceable())
      .def_prop_ro("name", &Kernel::name)
      .def_prop_ro("backend", &Kernel::backend)
      .def_prop_ro("routing", &Kernel::routing)
      .def_prop_ro("substitution", &Kernel::substitution)
      .def("__repr__", &Kernel::describe)
      .def("__call__", &Kernel::call);
}

}  // namespace rewarp::python
