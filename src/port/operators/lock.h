#pragma once

#include <filesystem>
#include <utility>

#include "intent/plan/plan.h"
#include "port/operators/definition/definition.h"
#include "port/spec/document.h"

/// Geyi's lock file; see docs/operator-libraries.md.
namespace rewarp::port::operators {

struct Source {
  std::string id;
  std::filesystem::path folder;
  std::string revision;
  std::string license;
  std::string licenseFile;
  std::string checksumFile;
  std::string checksum;
  Node node;

  /// Where the lock gives this key of the source.
  const Origin& originOf(std::string_view key) const { return node.find(key) ? node.find(key)->origin : node.origin; }
};

/// What an operator computes, in the prover's terms.
struct Signature {
  struct Tensor {
    std::string name;
    std::vector<int64_t> ranks;  ///< Empty for any. So is `dtypes`.
    Strings dtypes;
    std::string absent;  ///< What to pass where the kernel has no such tensor. If empty, it must have one.
  };

  std::string kind;
  Strings subkinds;
  /// Ways to write one function of an element of each input, and then of `parameters`.
  std::vector<intent::TilePlan> formulas;
  Strings parameters;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  /// The operator's other arguments, each with a value or with `$` and the name of a fact of the kernel.
  std::vector<std::pair<std::string, std::string>> settings;
  std::string note;
};

struct HotEntry {
  std::string op;
  Strings aliases;
  std::string family;
  std::string source;
  Strings paths;
  std::optional<int64_t> rank;
  std::vector<Signature> signatures;
  Node node;
};

struct Lock {
  std::filesystem::path path;
  std::string hash;  ///< Of its text.
  Strings allowedLicenses;
  std::vector<Source> sources;
  std::vector<HotEntry> hotset;
  std::vector<Diagnostic> warnings;
};

/// Throws a BadInput Error for a mistake, or a path that leaves its source. It does not look at the checkouts.
Lock loadLock(const std::filesystem::path& path);

/// The entries that rewarp ships, which have no source.
std::vector<HotEntry> builtinHotset();

/// In lower case, and only the letters and digits: names match when these are equal.
std::string normalizeName(std::string_view name);

}  // namespace rewarp::port::operators
