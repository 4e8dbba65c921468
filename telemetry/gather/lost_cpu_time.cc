#include "telemetry/gather/lost_cpu_time.h"

#include <algorithm>
#include <map>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace dwell::internal {
namespace {

constexpr double kUsPerStep = 10'000;  // USER_HZ is 100.
constexpr std::size_t kMostCpus = 8192;
constexpr Tick kRestPerReading = 50;  // So the file takes 2% of a core at most.

}  // namespace

void LostCpuTime::Read() {
  const Tick began = Now();
  if (began < may_read_at_) return;
  const std::string text = os_.ReadFile("/proc/stat").value_or("");
  const Tick now = Now();
  may_read_at_ =
      now + std::min((now - began) * kRestPerReading, rate_.Ticks(std::chrono::milliseconds(50)));
  const Tick since = std::exchange(read_at_, now);

  // "cpuN user nice system idle iowait irq softirq steal ..."
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (!absl::ConsumePrefix(&line, "cpu")) break;
    const std::vector<absl::string_view> words = absl::StrSplit(line, ' ');
    std::size_t cpu = 0;
    double hard = 0;
    double soft = 0;
    double stolen = 0;
    if (words.size() < 9 || !absl::SimpleAtoi(words[0], &cpu) || cpu >= kMostCpus ||
        !absl::SimpleAtod(words[6], &hard) || !absl::SimpleAtod(words[7], &soft) ||
        !absl::SimpleAtod(words[8], &stolen)) {
      continue;
    }
    const bool is_new = cpu >= totals_.size();
    if (is_new) totals_.resize(cpu + 1);
    const Lost total{stolen * kUsPerStep, (hard + soft) * kUsPerStep};
    const Lost last = std::exchange(totals_[cpu], total);
    const Lost lost{total.stolen_us - last.stolen_us, total.interrupt_us - last.interrupt_us};
    if (is_new || (lost.stolen_us <= 0 && lost.interrupt_us <= 0)) continue;
    const MutexLock lock(mutex_);
    if (windows_.size() == kMostWindows) windows_.pop_front();
    windows_.push_back({since, now, cpu, lost});
  }
}

// The kernel adds steal time once it is over, so a window may hold more than its length.
LostCpuTime::Lost LostCpuTime::Within(std::optional<int> cpu, Tick from, Tick to,
                                      double paused_us) const {
  std::map<std::size_t, Lost> sure;
  double stolen_at_most_us = 0;
  {
    const MutexLock lock(mutex_);
    for (const Window& window : windows_) {
      if (window.to <= from || window.from >= to ||
          (cpu && window.cpu != static_cast<std::size_t>(*cpu)))
        continue;
      // Time after the end is short, and steal is seldom in it.
      const double before_us = rate_.Us(from - std::min(window.from, from));
      const double after_us = rate_.Us(window.to - std::min(to, window.to));
      const double outside_us = before_us + std::max(0.0, after_us - kUsPerStep);
      sure[window.cpu].stolen_us += std::max(0.0, window.lost.stolen_us - outside_us);
      sure[window.cpu].interrupt_us += std::max(0.0, window.lost.interrupt_us - outside_us);
      stolen_at_most_us = std::max(stolen_at_most_us, window.lost.stolen_us);
    }
  }
  Lost most{.stolen_us = std::min(stolen_at_most_us, paused_us)};
  for (const auto& [index, lost] : sure)
    most = {std::max(most.stolen_us, lost.stolen_us),
            std::max(most.interrupt_us, lost.interrupt_us)};
  return most;
}

}  // namespace dwell::internal
