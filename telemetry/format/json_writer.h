// Appends JSON to a string. A document tree costs several times more than profile mode can afford.

#ifndef DWELL_TELEMETRY_FORMAT_JSON_WRITER_H_
#define DWELL_TELEMETRY_FORMAT_JSON_WRITER_H_

#include <algorithm>
#include <charconv>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>

#include "telemetry/format/fields.h"
#include "telemetry/format/text.h"

namespace dwell::format {

class JsonWriter {
 public:
  // `out` is complete whenever no object or array is open.
  explicit JsonWriter(std::string& out) : out_(out) {}

  template <typename T>
  JsonWriter& Field(std::string_view key, const T& value) {
    return Key(key).Value(value);
  }

  // `fill` writes the fields or the items.
  template <typename Fill>
  JsonWriter& Object(const Fill& fill) {
    return Enclose('{', '}', fill);
  }
  template <typename Fill>
  JsonWriter& Array(const Fill& fill) {
    return Enclose('[', ']', fill);
  }
  template <typename Fill>
  JsonWriter& Object(std::string_view key, const Fill& fill) {
    return Key(key).Object(fill);
  }
  template <typename Fill>
  JsonWriter& Array(std::string_view key, const Fill& fill) {
    return Key(key).Array(fill);
  }

  JsonWriter& Key(std::string_view key) { return String(key, /*is_key=*/true); }

  JsonWriter& Value(std::string_view text) { return String(text, /*is_key=*/false); }
  JsonWriter& Value(Us time);
  JsonWriter& Value(double number);  // To six significant digits; null unless it is finite.
  JsonWriter& Value(std::nullopt_t) { return Raw("null"); }

  template <std::integral Int>
  JsonWriter& Value(Int number) {
    if constexpr (std::same_as<Int, bool>) {
      return Raw(number ? "true" : "false");
    } else {
      char* at = BeginValue(kLongestNumber);
      return EndValue(std::to_chars(at, at + kLongestNumber, number).ptr);
    }
  }

  template <typename T>
  JsonWriter& Value(const std::optional<T>& value) {
    return value ? Value(*value) : Value(std::nullopt);
  }

  // A value, or whole fields, that are JSON already.
  JsonWriter& Raw(std::string_view json) {
    if (json.size() >= sizeof buffer_) return AppendDirectly(json);
    char* at = BeginValue(json.size());
    return EndValue(std::copy(json.begin(), json.end(), at));
  }

 private:
  static constexpr std::size_t kLongestNumber = 32;

  // Where a value of up to `size` bytes goes.
  char* BeginValue(std::size_t size) {
    if (used_ + size + 1 > sizeof buffer_) Flush();
    char* at = buffer_ + used_;
    const bool comma = after_value_;
    *at = ',';
    return at + (comma ? 1 : 0);
  }

  JsonWriter& EndValue(const char* end, bool is_whole = true) {
    used_ = end - buffer_;
    after_value_ = is_whole;
    if (depth_ == 0) Flush();
    return *this;
  }

  template <typename Fill>
  JsonWriter& Enclose(char open, char close, const Fill& fill) {
    Open(open);
    fill();
    return Close(close);
  }

  void Open(char bracket);
  JsonWriter& Close(char bracket);
  JsonWriter& String(std::string_view text, bool is_key);
  JsonWriter& AppendDirectly(std::string_view json);
  void Flush();

  std::string& out_;
  int depth_ = 0;
  bool after_value_ = false;
  // Appending each small piece to a string would take most of the time.
  std::size_t used_ = 0;
  char buffer_[2048];
};

}  // namespace dwell::format

#endif  // DWELL_TELEMETRY_FORMAT_JSON_WRITER_H_
