#pragma once

#include <map>

#include "port/operators/checkout.h"
#include "port/operators/lock.h"

namespace rewarp::port::operators {

struct Operator {
  std::string name;
  Strings aliases;
  Strings interfaces;  ///< The aclnn functions that its folder documents.
  std::string source;
  Strings paths;
  std::string hash;  ///< See Contents.
  Strings licenses;  ///< Those of its files that differ from the source's.
  std::vector<Definition> definitions;
  std::map<std::string, std::string> unreadable;  ///< Files of definitions, and the reason for each.
  std::optional<size_t> hot;                      ///< Index into Lock::hotset.
};

/// An operator that has a file under a licence that the lock does not allow.
struct Exclusion {
  std::string source;
  std::string path;
  std::string file;
  std::string license;
};

struct Index {
  Lock lock;
  std::vector<Operator> operators;  ///< The hotset by rank, then the others, with experiments and examples last.
  std::vector<Exclusion> excluded;
  size_t filesRead = 0;  ///< Of definitions.
  size_t filesUnreadable = 0;

  const Source& sourceOf(const Operator& op) const;
  const HotEntry* entryOf(const Operator& op) const { return op.hot ? &lock.hotset.at(*op.hot) : nullptr; }
};

/// Checks every source against the lock, and writes nothing. Throws a BadInput Error with each source's mismatch.
/// Adds to the lock's warnings.
Index buildIndex(Lock lock);

/// Throws `stale_index` unless each source is at its revision, and each of `used` has the files that were indexed.
void requireCurrent(const Index& index, const std::vector<const Operator*>& used);

struct Found {
  const Operator* op;
  std::string matchType;  ///< exact, alias or interface, in order of preference.
  std::string name;       ///< As the operator spells it.
};

std::vector<Found> search(const Index& index, std::string_view name);

}  // namespace rewarp::port::operators
