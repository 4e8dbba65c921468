#ifndef DWELL_TELEMETRY_OS_MAPPED_ARRAY_H_
#define DWELL_TELEMETRY_OS_MAPPED_ARRAY_H_

#include <sys/mman.h>

#include <cstddef>
#include <new>

#include "telemetry/os/assert.h"

namespace dwell::internal {

// An array that grows without the allocator, whose lock the host may hold. All of it is mapped at
// once, and only what is used becomes resident.
template <typename T>
class MappedArray {
 public:
  // If the mapping is refused, the capacity is 0.
  explicit MappedArray(std::size_t capacity) {
    void* memory = mmap(nullptr, capacity * sizeof(T), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return;
    madvise(memory, capacity * sizeof(T), MADV_NOHUGEPAGE);
    items_ = static_cast<T*>(memory);
    capacity_ = capacity;
  }
  MappedArray(const MappedArray&) = delete;
  ~MappedArray() {
    for (T& item : *this) item.~T();
    if (items_ != nullptr) munmap(items_, capacity_ * sizeof(T));
  }

  // Null if it is full.
  T* Append() { return size_ < capacity_ ? new (&items_[size_++]) T() : nullptr; }

  T& operator[](std::size_t index) const {
    DWELL_ASSERT(index < size_);
    return items_[index];
  }
  std::size_t size() const { return size_; }
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }

 private:
  T* items_ = nullptr;
  std::size_t capacity_ = 0;
  std::size_t size_ = 0;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OS_MAPPED_ARRAY_H_
