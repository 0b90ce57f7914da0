#pragma once

#include <memory>
#include <optional>

#include "rewarp/backend.h"
#include "runtime/backend.h"

/// What a built-in back end adds to the public interface, to run proved equivalents of kernels.
namespace rewarp::api {

class SubstitutingExecutable : public Executable {
 public:
  /// That of the latest launch; none where nothing could take the kernel's place.
  virtual std::optional<runtime::Substitution> substitution() const = 0;
};

class SubstitutingBackend : public Backend {
 public:
  /// Backend::compile, with substitution on. It throws an Error.
  virtual std::unique_ptr<Executable> compileSubstituting(const Program& program, bool optimize) = 0;
};

}  // namespace rewarp::api
