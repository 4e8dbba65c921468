// Finds out which of dwell's doubtful system calls a seccomp filter lets through.
//
// A filter cannot be read, and a hardened unit's kills the whole process on a call that it does not
// list. So each call is first made in a throwaway child, which is all that can die of it.

#ifndef DWELL_TELEMETRY_OS_ALLOWED_CALLS_H_
#define DWELL_TELEMETRY_OS_ALLOWED_CALLS_H_

#include <bitset>
#include <cstdint>
#include <string>
#include <vector>

namespace dwell::internal {

enum class DoubtfulCall : std::uint8_t {
  kPerfEventOpen,
  kSchedSetaffinity,
  kSchedSetscheduler,
  kCapset,
  kCloseRange,
  kProcessVmReadv,
  kPidfdOpen,
  kPidfdGetfd,
};

// Older headers lack these, which have the same numbers on every CPU.
inline constexpr long kPidfdOpenCall = 434;
inline constexpr long kPidfdGetfdCall = 438;

class AllowedCalls {
 public:
  static constexpr std::size_t kCount = 8;

  // Tries the calls in `wanted`, if the calling thread has a filter. No other call is allowed.
  static AllowedCalls Try(const std::vector<DoubtfulCall>& wanted);

  bool Allows(DoubtfulCall call) const { return allowed_[static_cast<std::size_t>(call)]; }

  // One sentence on the calls that were refused, what each costs, and the remedy; else empty.
  std::string Notice() const;

 private:
  std::bitset<kCount> wanted_;
  std::bitset<kCount> allowed_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_OS_ALLOWED_CALLS_H_
