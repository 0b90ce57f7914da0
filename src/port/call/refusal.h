#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

#include "port/spec/spec.h"

namespace rewarp::port {

/// It takes copies, so that a good call keeps its values in registers.
template <typename... Values>
[[noreturn, gnu::cold, gnu::noinline]] void refuseCall(std::string_view fix, fmt::format_string<Values...> format,
                                                       Values... values) {
  Origin{}.fail("bad_call", fmt::format(format, std::move(values)...), std::string(fix));
}

}  // namespace rewarp::port
