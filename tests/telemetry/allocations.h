// Lets a test stall or fail `operator new`. The linker reroutes the calls, so this works beside a
// sanitizer's allocator. It does not reach calls that shared libraries make.

#ifndef DWELL_TESTS_TELEMETRY_ALLOCATIONS_H_
#define DWELL_TESTS_TELEMETRY_ALLOCATIONS_H_

#include <atomic>

namespace dwell::test {

// Unless null, it is called before each allocation, on the thread that makes it. It may throw.
extern std::atomic<void (*)()> before_allocation;

}  // namespace dwell::test

#endif  // DWELL_TESTS_TELEMETRY_ALLOCATIONS_H_
