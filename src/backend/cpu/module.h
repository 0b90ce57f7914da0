#pragma once

#include <memory>

#include "backend/cpu/execution.h"
#include "backend/cpu/variant.h"
#include "ir/program.h"
#include "runtime/backend.h"

namespace rewarp::cpu {

/// One variant of a kernel, loaded from the cache, and compiled into it first if need be.
class Module {
 public:
  Module(const ir::Program& program, size_t kernel, const CodeOptions& options);

  const Variant& variant() const { return variant_; }
  const Code& code() const { return code_; }
  const runtime::Artifact& artifact() const { return artifact_; }

 private:
  struct Unload {
    void operator()(void* library) const;
  };

  void* symbol(const char* name) const;

  Variant variant_;
  runtime::Artifact artifact_;
  std::unique_ptr<void, Unload> library_;
  Code code_;
};

}  // namespace rewarp::cpu
