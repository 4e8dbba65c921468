// Typed reads of one JSON value. A value of the wrong type throws BadRecord, so that a damaged line
// is skipped and never misread.

#ifndef DWELL_REVIEW_READ_JSON_VALUE_H_
#define DWELL_REVIEW_READ_JSON_VALUE_H_

#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dwell::review {

struct BadRecord {
  std::string cause;
};

struct JsonValue {
  [[noreturn, gnu::noinline, gnu::cold]] void Refuse(std::string_view expected) const;

  template <typename T>
  T As(std::string_view expected) const {
    T result{};
    if (element.get(result) != simdjson::SUCCESS) Refuse(expected);
    return result;
  }

  simdjson::dom::object Object() const { return As<simdjson::dom::object>("an object"); }
  simdjson::dom::array List() const { return As<simdjson::dom::array>("a list"); }
  std::string_view Text() const { return As<std::string_view>("text"); }
  double Number() const { return As<double>("a number"); }
  static bool IsDuration(double us) { return us >= 0 && us <= 1e20; }
  double Us() const {
    const double us = Number();
    if (!IsDuration(us)) Refuse("a duration");
    return us;
  }
  // jq writes large integers as doubles.
  std::uint64_t Count() const {
    if (std::uint64_t count = 0; element.get(count) == simdjson::SUCCESS) return count;
    const double number = Number();
    if (number < 0 || number >= 0x1p64 || number != std::floor(number)) Refuse("a whole number");
    return static_cast<std::uint64_t>(number);
  }
  std::int64_t Id() const { return static_cast<std::int64_t>(Count() & INT64_MAX); }
  // A sum of what the host counted, which may be negative.
  std::int64_t Amount() const {
    if (std::int64_t amount = 0; element.get(amount) == simdjson::SUCCESS) return amount;
    return std::llround(std::clamp(Number(), -0x1p63, std::nextafter(0x1p63, 0)));
  }
  [[gnu::noinline]] std::int64_t TimeUs() const;

  // Empty if it is absent or null.
  std::optional<JsonValue> Member(std::string_view name) const {
    simdjson::dom::element member;
    if (element[name].get(member) != simdjson::SUCCESS || member.is_null()) return std::nullopt;
    return JsonValue{name, member};
  }

  std::string_view key;  // Names it in errors.
  simdjson::dom::element element;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_READ_JSON_VALUE_H_
