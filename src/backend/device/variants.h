#pragma once

#include <map>
#include <mutex>

namespace rewarp::device {

/// The forms of a kernel that have been compiled so far, for any number of threads.
template <typename Key, typename Compiled>
class Variants {
 public:
  /// Calls `compile` unless that has succeeded for this key before.
  template <typename Compile>
  Compiled& get(const Key& key, const Compile& compile) {
    const std::scoped_lock lock(mutex_);
    const auto found = compiled_.find(key);
    return (found != compiled_.end() ? found : compiled_.emplace(key, compile()).first)->second;
  }

 private:
  std::mutex mutex_;
  std::map<Key, Compiled> compiled_;
};

}  // namespace rewarp::device
