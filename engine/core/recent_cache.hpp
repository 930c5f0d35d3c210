#pragma once

#include <algorithm>
#include <list>
#include <utility>

namespace refocal {

/// Keeps the few most recently used of something that is slow to make.
template <class Key, class Item>
class RecentCache {
 public:
  explicit RecentCache(std::size_t capacity) : capacity_(capacity) {}

  /// The reference is good until `capacity` other keys have been used.
  template <class Make>
  Item& find_or_make(const Key& key, const Make& make) {
    const auto found = std::ranges::find(entries_, key, &std::pair<Key, Item>::first);
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      entries_.emplace_front(key, make());
      if (entries_.size() > capacity_) entries_.pop_back();
    }
    return entries_.front().second;
  }

  /// Drops the items for which `is_stale` holds.
  template <class Predicate>
  void erase_if(const Predicate& is_stale) {
    entries_.remove_if([&](const auto& entry) { return is_stale(entry.second); });
  }

 private:
  std::size_t capacity_;
  std::list<std::pair<Key, Item>> entries_;
};

}  // namespace refocal
