// Copies that a group makes together. Each thread's share is done at once, so waiting is only a sync.
#pragma once

#include "../cooperative_groups.h"
#include "../cuda_pipeline.h"

#ifdef __CUDA__

namespace cooperative_groups {

template <class Group, class Element>
__device__ void memcpy_async(const Group& group, Element* to, const Element* from, size_t bytes) {
  using Unit = std::conditional_t<std::is_void<Element>::value, char, Element>;
  size_t count = bytes / sizeof(Unit);
  for (size_t i = group.thread_rank(); i < count; i += group.size())
    memcpy((Unit*)to + i, (const Unit*)from + i, sizeof(Unit));
  for (size_t i = count * sizeof(Unit) + group.thread_rank(); i < bytes; i += group.size())
    ((char*)to)[i] = ((const char*)from)[i];
}

template <class Group, class Element>
__device__ void memcpy_async(const Group& group, Element* to, size_t toCount, const Element* from, size_t fromCount) {
  memcpy_async(group, to, from, min(toCount, fromCount) * sizeof(Element));
}

template <class Group>
__device__ void wait(const Group& group) {
  group.sync();
}

template <unsigned kPending, class Group>
__device__ void wait_prior(const Group& group) {
  group.sync();
}

}  // namespace cooperative_groups

#endif
