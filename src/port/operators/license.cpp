#include "port/operators/license.h"

#include <algorithm>
#include <map>

#include "support/strings.h"

namespace rewarp::port::operators {
namespace {

constexpr size_t kHeaderBytes = 2048;

struct Phrase {
  std::string_view words;
  std::string_view license;
};

constexpr Phrase kPhrases[] = {
    {"cann open software license agreement version 2 0", "CANN-Open-Software-License-2.0"},
    {"cann open software license version 2 0", "CANN-Open-Software-License-2.0"},
    {"cann open software license 2 0", "CANN-Open-Software-License-2.0"},
    {"cann open software license agreement version 1 0", "CANN-Open-Software-License-1.0"},
    {"apache license version 2 0", "Apache-2.0"},
    {"apache license 2 0", "Apache-2.0"},
    {"mit license", "MIT"},
    {"permission is hereby granted free of charge", "MIT"},
    {"mulan psl v2", "MulanPSL-2.0"},
    {"mulan permissive software license version 2", "MulanPSL-2.0"},
    {"bsd 3 clause", "BSD-3-Clause"},
    {"bsd 2 clause", "BSD-2-Clause"},
    {"mozilla public license v 2 0", "MPL-2.0"},
    {"mozilla public license version 2 0", "MPL-2.0"},
    // These leave the version or the clauses open.
    {"redistribution and use in source and binary forms", "BSD"},
    {"licensed under bsd", "BSD"},
    {"gnu general public license", "GPL"},
    {"gnu lesser general public license", "LGPL"},
    {"gnu affero general public license", "AGPL"},
};

/// In lower case, with one space for whatever stands between two words, such as a comment's margin.
std::string wordsOf(std::string_view text) {
  std::string words(text.size() + 1, ' ');
  size_t size = 1;
  for (const char c : text) {
    const char lower = static_cast<char>(c | 0x20);
    if ((lower >= 'a' && lower <= 'z') || (c >= '0' && c <= '9')) {
      words[size++] = lower;
    } else if (words[size - 1] != ' ') {
      ++size;
    }
  }
  words.resize(size);
  return words;
}

}  // namespace

std::vector<std::string> licensesIn(std::string_view text) {
  text = text.substr(0, kHeaderBytes);
  constexpr std::string_view kTag = "SPDX-License-Identifier:";
  if (const size_t tag = text.find(kTag); tag != std::string_view::npos) {
    std::string_view name = text.substr(tag + kTag.size());
    name = name.substr(0, std::min(name.find_first_of("\r\n*\""), name.find("-->")));
    if (!trim(name).empty()) return {std::string(trim(name))};
  }
  const std::string words = wordsOf(text);
  std::map<size_t, std::string_view> found;
  for (const auto& [phrase, license] : kPhrases) {
    for (size_t at = 0; (at = words.find(phrase, at + 1)) != std::string::npos;) {
      if (words[at - 1] == ' ') found.emplace(at, license);
    }
  }
  std::vector<std::string> licenses;
  for (const auto& entry : found) {
    const auto covers = [&](const std::string& earlier) { return earlier.starts_with(entry.second); };
    if (std::ranges::none_of(licenses, covers)) licenses.emplace_back(entry.second);
  }
  return licenses;
}

bool isKnownLicense(std::string_view license) { return std::ranges::count(kPhrases, license, &Phrase::license) != 0; }

bool isVersionOf(std::string_view declared, std::string_view found) {
  return declared.starts_with(found) && (declared.size() == found.size() || declared[found.size()] == '-');
}

bool isAllowed(std::string_view license, const std::vector<std::string>& allowed) {
  if (std::ranges::count(allowed, license) != 0) return true;
  if (license.find('(') != std::string_view::npos) return false;
  for (const std::string_view joint : {" OR ", " AND "}) {
    const size_t at = license.find(joint);
    if (at == std::string_view::npos) continue;
    const bool first = isAllowed(license.substr(0, at), allowed);
    const bool second = isAllowed(license.substr(at + joint.size()), allowed);
    return joint == " OR " ? first || second : first && second;
  }
  return false;
}

}  // namespace rewarp::port::operators
