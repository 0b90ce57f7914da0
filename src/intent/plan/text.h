#pragma once

#include <string>
#include <string_view>

#include "intent/plan/theorem.h"

/// The text forms of docs/tileplan.md. Reading back what was printed gives the same thing, except that nodes are
/// numbered afresh and those that no output needs are gone. The parsers validate, and throw a BadInput Error,
/// `invalid_plan`, located in `fileName`.
namespace rewarp::intent {

std::string print(const TilePlan& plan);
std::string print(const Recognition& recognition);

TilePlan parsePlan(std::string_view text, std::string_view fileName = "<plan>");
Recognition parseRecognition(std::string_view text, std::string_view fileName = "<proof>");

}  // namespace rewarp::intent
