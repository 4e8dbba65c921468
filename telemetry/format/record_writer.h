// Writes any struct that lists its fields (see fields.h) as JSON. For one thread.

#ifndef DWELL_TELEMETRY_FORMAT_RECORD_WRITER_H_
#define DWELL_TELEMETRY_FORMAT_RECORD_WRITER_H_

#include <string>
#include <type_traits>
#include <vector>

#include "telemetry/format/fields.h"
#include "telemetry/format/json_writer.h"
#include "telemetry/format/origin.h"

namespace dwell::format {

class RecordWriter {
 public:
  explicit RecordWriter(std::string& out) : json_(out) {}

  // Appends a line of a log, without its end.
  template <typename Record>
  void Line(const Record& record) {
    json_.Object([&] {
      const Envelope envelope{.kind = Record::kKind};
      Envelope::Fields(envelope, *this);
      Record::Fields(record, *this);
      (*this)(kModulesKey, modules_, kOmitEmpty);
    });
    modules_.clear();
  }

  template <typename T>
  void operator()(std::string_view key, const T& value, FieldFlags flags = kPlain) {
    if ((flags & kOmitEmpty) != 0 && IsEmpty(value)) return;
    json_.Key(key);
    if ((flags & kNullIfEmpty) != 0 && IsEmpty(value)) return void(json_.Value(std::nullopt));
    Write(value);
  }

  template <typename T>
  void Write(const T& value) {
    if constexpr (requires { T::Fields(value, *this); }) {
      json_.Object([&] { T::Fields(value, *this); });
    } else if constexpr (std::is_enum_v<T>) {
      json_.Value(NameOf(value));
    } else if constexpr (std::is_base_of_v<Us, T>) {
      json_.Value(Us(value.value));
    } else {
      json_.Value(value);
    }
  }

  template <typename T>
  void Write(const std::optional<T>& value) {
    value ? Write(*value) : void(json_.Value(std::nullopt));
  }

  template <typename T>
  void Write(const std::vector<T>& items) {
    json_.Array([&] {
      for (const T& item : items) Write(item);
    });
  }

  template <typename T>
  void Write(const Named<T>& members) {
    json_.Object([&] {
      for (const auto& [name, member] : members) (*this)(name, member);
    });
  }

  void Write(UtcTime time);
  void Write(const Address& address);

 private:
  template <typename T>
  static bool IsEmpty(const T& value) {
    if constexpr (requires { value.has_value(); }) {
      return !value.has_value();
    } else if constexpr (requires { value.empty(); }) {
      return value.empty();
    } else if constexpr (std::is_integral_v<T>) {
      return value == 0;
    } else {
      return false;
    }
  }

  JsonWriter json_;
  std::vector<Module> modules_;  // Of the addresses in the record so far.
};

template <typename Record>
std::string LineOf(const Record& record) {
  std::string line;
  RecordWriter(line).Line(record);
  return line;
}

}  // namespace dwell::format

#endif  // DWELL_TELEMETRY_FORMAT_RECORD_WRITER_H_
