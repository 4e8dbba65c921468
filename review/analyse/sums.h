// The parts that tables are made of. None depends on the order in which values arrive.

#ifndef DWELL_REVIEW_ANALYSE_SUMS_H_
#define DWELL_REVIEW_ANALYSE_SUMS_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "review/read/records.h"

namespace dwell::review {

// Adds in millionths, as integers, since sums of doubles depend on their order.
class ExactSum {
 public:
  ExactSum& operator+=(double value) {
    const double scaled = std::clamp(value, -1e20, 1e20) * 1e6 + std::copysign(0.5, value);
    millionths_ += std::abs(scaled) < 9e18 ? static_cast<std::int64_t>(scaled)
                                           : static_cast<__int128_t>(scaled);
    return *this;
  }
  ExactSum& operator+=(const ExactSum& other) {
    millionths_ += other.millionths_;
    return *this;
  }
  double value() const { return static_cast<double>(millionths_) / 1e6; }

 private:
  __int128_t millionths_ = 0;
};

struct Mean {
  Mean& operator+=(double value) {
    ++count;
    total += value;
    return *this;
  }
  Mean& operator+=(const Mean& other) {
    count += other.count;
    total += other.total;
    return *this;
  }
  std::optional<double> value() const {
    return count == 0 ? std::nullopt : std::optional(total.value() / static_cast<double>(count));
  }

  std::uint64_t count = 0;
  ExactSum total;
};

// A merged histogram. Its own bins add 0.1% to the 0.8% of the log's.
class Histogram {
 public:
  Histogram& operator+=(const format::Figures& figures);
  Histogram& operator+=(const Histogram& other);

  std::optional<double> PercentileUs(double percent) const;
  std::optional<double> MeanUs() const { return Mean{count, total_us}.value(); }

  std::uint64_t count = 0;
  ExactSum total_us;
  std::optional<double> min_us;
  std::optional<double> max_us;

 private:
  void Widen(std::optional<double> other_min_us, std::optional<double> other_max_us);

  std::map<std::uint16_t, std::uint64_t> bins_;
};

// Orders keys and their views alike. Clang 14 cannot compare a tuple of strings with one of views.
struct ViewOrder {
  using is_transparent = void;

  template <typename A, typename B>
  bool operator()(const A& a, const B& b) const {
    return Viewed(a) < Viewed(b);
  }

 private:
  static std::string_view Viewed(const std::string& text) { return text; }
  template <typename Other>
  static const Other& Viewed(const Other& other) {
    return other;
  }
  template <typename... Parts>
  static auto Viewed(const std::tuple<Parts...>& parts) {
    return std::apply([](const auto&... part) { return std::tuple(Viewed(part)...); }, parts);
  }
};

// Looks keys up by their views, and copies one only when it is new.
template <typename Key, typename Value>
struct Table : std::map<Key, Value, ViewOrder> {
  template <typename View>
  Value& At(const View& view) {
    auto found = this->lower_bound(view);
    if (found == this->end() || ViewOrder()(view, found->first))
      found = this->emplace_hint(found, Key(view), Value());
    return found->second;
  }

  template <typename Item>
  Table& operator+=(const format::Named<Item>& items) {
    for (const auto& [name, item] : items) Add(name, item);
    return *this;
  }
  Table& operator+=(const Table& other) {
    for (const auto& [key, value] : other) At(key) += value;
    return *this;
  }

 private:
  template <typename Item>
  void Add(std::string_view name, const Item& item) {
    if constexpr (requires { item.has_value(); }) {
      if (item) Add(name, *item);
    } else if constexpr (std::is_integral_v<Item>) {
      At(name) += static_cast<double>(item);
    } else {
      At(name) += item;
    }
  }
};

template <typename Value>
using ByName = Table<std::string, Value>;

using SeriesKey = std::tuple<std::int64_t, std::string>;  // A resource and an event type.
std::tuple<std::int64_t, std::string_view> SeriesOf(const auto& record) {
  return {record.resource, record.event};
}

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_SUMS_H_
