#include "backend/device/library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "backend/device/failures.h"

namespace rewarp::device {

Library::Library(std::string name, std::string remedy)
    : name_(std::move(name)), remedy_(std::move(remedy)), handle_(dlopen(name_.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) unavailable(fmt::format("its driver cannot be loaded ({})", dlerror()), remedy_);
}

void* Library::address(const char* symbol) const {
  void* found = dlsym(handle_, symbol);
  if (found == nullptr) unavailable(fmt::format("{} is of another version, without {}", name_, symbol), remedy_);
  return found;
}

}  // namespace rewarp::device
