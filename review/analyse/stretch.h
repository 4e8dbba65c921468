// The time that the subject of a record took up.

#ifndef DWELL_REVIEW_ANALYSE_STRETCH_H_
#define DWELL_REVIEW_ANALYSE_STRETCH_H_

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "review/read/records.h"

namespace dwell::review {

struct Stretch {
  std::int64_t WallUs(double monotonic_us) const {
    return std::llround(std::clamp(monotonic_us + wall_offset_us, -1e18, 1e18));
  }

  std::string host;
  double from_us = 0;  // These two are on its monotonic clock. An event's starts with its delay.
  double to_us = 0;
  double wall_offset_us = 0;
};

// Empty unless the record is about one event, flow or backlog.
inline std::optional<Stretch> StretchOf(const Record& record) {
  const auto of_kind = []<typename Kind>(const Kind* kind) -> std::optional<Stretch> {
    if constexpr (requires { kind->begin_us; }) {
      if (!kind->begin_us) return std::nullopt;
      const double begin_us = *kind->begin_us;
      Stretch stretch{std::string(kind->host), begin_us, begin_us,
                      static_cast<double>(kind->time.us) - begin_us};
      if constexpr (requires { kind->delay_us; }) stretch.from_us -= kind->delay_us.value_or(0);
      if constexpr (requires { kind->cost_us; }) stretch.to_us += kind->cost_us;
      if constexpr (requires { kind->age_us; }) stretch.to_us += kind->age_us;
      if constexpr (requires { kind->total_us; }) stretch.to_us += kind->total_us;
      if constexpr (requires { kind->length_us; }) stretch.to_us += kind->length_us;
      return stretch;
    }
    return std::nullopt;
  };
  return std::visit(of_kind, record);
}

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_STRETCH_H_
