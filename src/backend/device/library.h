#pragma once

#include <string>

namespace rewarp::device {

/// A driver's shared library. It is loaded when it is first needed, so that a user who lacks it loses one back end, and
/// it is never unloaded.
class Library {
 public:
  /// Throws `backend_unavailable`, with `remedy`, if the library or later one of its functions is missing.
  Library(std::string name, std::string remedy);

  template <typename Function>
  Function* find(const char* symbol) const {
    return reinterpret_cast<Function*>(address(symbol));
  }

 private:
  void* address(const char* symbol) const;

  std::string name_;
  std::string remedy_;
  void* handle_;
};

}  // namespace rewarp::device

/// Declares a member that is named and typed as a function in the driver's header, and loads it from `library`.
#define REWARP_IMPORT(function) decltype(&::function) const function = library.find<decltype(::function)>(#function)
