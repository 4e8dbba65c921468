// Looks up and orders the lists whose keys are the host's names.

#ifndef DWELL_REVIEW_READ_NAMED_H_
#define DWELL_REVIEW_READ_NAMED_H_

#include <algorithm>
#include <optional>
#include <string_view>

#include "telemetry/format/fields.h"

namespace dwell::review {

template <typename T>
std::optional<T> ValueOf(const format::Named<T>& list, std::string_view name) {
  for (const auto& [key, value] : list) {
    if (key == name) return value;
  }
  return std::nullopt;
}

template <typename T>
void SortByName(format::Named<T>& list) {
  std::sort(list.begin(), list.end(),
            [](const auto& a, const auto& b) { return a.first < b.first; });
}

}  // namespace dwell::review

#endif  // DWELL_REVIEW_READ_NAMED_H_
