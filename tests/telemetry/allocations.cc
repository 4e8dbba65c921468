#include "tests/telemetry/allocations.h"

#include <cstddef>

constinit std::atomic<void (*)()> dwell::test::before_allocation{nullptr};

// The names that the linker's --wrap gives to operator new(std::size_t).
void* RealNew(std::size_t size) asm("__real__Znwm");
void* WrappedNew(std::size_t size) asm("__wrap__Znwm");

void* WrappedNew(std::size_t size) {
  if (const auto hook = dwell::test::before_allocation.load(std::memory_order_relaxed)) hook();
  return RealNew(size);
}
