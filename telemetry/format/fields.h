// How a record is described once, for everything that writes or reads it.
//
// A record is a struct with one static function that lists its fields:
//
//   struct Mark {
//     static void Fields(auto& self, auto& field) {
//       field("at_us", self.at_us);
//       field("text", self.text);
//     }
//     std::optional<Us> at_us;
//     std::string_view text;
//   };
//
// A writer passes a `field` that prints each member, and a reader one that fills it. A member is a
// number, a bool, text, an enum from vocabulary.h, another such struct, one of the types below, or
// an optional or a vector of those. Text is a view, so whoever fills a record keeps it alive.

#ifndef DWELL_TELEMETRY_FORMAT_FIELDS_H_
#define DWELL_TELEMETRY_FORMAT_FIELDS_H_

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace dwell::format {

// A third argument of `field`. Without one, an empty optional is written as null.
enum FieldFlags : unsigned {
  kPlain = 0,
  kOmitEmpty = 1,    // Left out if it is an empty optional, text or list, or the number 0.
  kNullIfEmpty = 2,  // For text.
  kRequired = 4,     // A reader refuses a record without it.
  kDetail = 8,       // A report does not need it, so a reader may pass it over for speed.
};

constexpr FieldFlags operator|(FieldFlags a, FieldFlags b) {
  return static_cast<FieldFlags>(unsigned{a} | unsigned{b});
}

// A duration in microseconds, written to the nanosecond. It is never negative.
struct Us {
  constexpr Us(double us = 0) : value(us) {}           // NOLINT(google-explicit-constructor)
  constexpr operator double() const { return value; }  // NOLINT(google-explicit-constructor)

  double value;
};

inline Us InUs(std::chrono::nanoseconds duration) {
  return static_cast<double>(duration.count()) / 1e3;
}

// A reading of the host's monotonic clock, in the same form. It may be negative.
struct MonotonicUs : Us {
  using Us::Us;
};

inline constexpr std::int64_t kNoTime = INT64_MIN;

// Microseconds since 1970, written as "2026-01-05T09:14:07.120331Z".
struct UtcTime {
  std::int64_t us = kNoTime;
};

// An object whose keys are the host's names, such as its buckets.
template <typename T>
using Named = std::vector<std::pair<std::string_view, T>>;

// A place in the host's code. It is written as [index, offset], where the index is into the
// record's list of modules, or as [null, address] for code in no module.
struct Address {
  std::string_view module;
  std::string_view build_id;
  std::uint64_t offset = 0;
  std::string_view stamp;
  std::string_view name;
  std::int64_t pid = 0;  // Of its record. A reader sets it for code in no module.
};

// An entry in that list. A function that a JIT has named is one too, with a name and no path.
struct Module {
  static void Fields(auto& self, auto& field) {
    field("path", self.path);
    field("build_id", self.build_id);
    field("stamp", self.stamp, kOmitEmpty);
    field("name", self.name, kOmitEmpty);
  }

  std::string_view path;
  std::optional<std::string_view> build_id;
  std::string_view stamp;  // Its size and time, if it has no build id.
  std::string_view name;   // That the program was started by, if its file has another.
};

// The key of that list. A writer adds it to any record that has an address.
inline constexpr char kModulesKey[] = "modules";

}  // namespace dwell::format

#endif  // DWELL_TELEMETRY_FORMAT_FIELDS_H_
