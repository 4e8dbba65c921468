// Fills any struct that lists its fields (see telemetry/format/fields.h) from parsed JSON. For one
// thread.
//
// Keys may come in any order. An unknown key is skipped, a null counts as absent, and a value of
// the wrong type throws BadRecord. The struct's text is a view into the parser's document.

#ifndef DWELL_REVIEW_READ_RECORD_READER_H_
#define DWELL_REVIEW_READ_RECORD_READER_H_

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <vector>

#include "review/read/json_value.h"
#include "telemetry/format/run_records.h"

namespace dwell::review {

// Throws the BadRecord for a required key that is absent.
[[noreturn, gnu::cold]] void RefuseWithout(std::string_view key);

class RecordReader {
 public:
  // `root` is the whole line. Without `with_detail`, fields marked kDetail are passed over
  // unchecked.
  RecordReader(JsonValue root, bool with_detail) : root_(root), with_detail_(with_detail) {}

  // Leaves absent fields as they are. Returns the key of a required one that is absent, if any.
  template <typename Record>
  [[nodiscard]] std::string_view Fill(Record& record) {
    return ReadFields(root_, record);
  }

 private:
  // Matches an object's members with a struct's fields.
  //
  // A search for each key would cost members times fields. But members nearly always come in the
  // order of the list, so each field is compared only with the next unread member, and one pass
  // over the list reads them all. Members in another order take more passes. A member that a whole
  // pass leaves unread is unknown.
  class Cursor {
   public:
    Cursor(RecordReader& reader, simdjson::dom::object object)
        : reader_(reader), next_(object.begin()), end_(object.end()) {
      LoadKey();
    }

    void BeginPass() {
      advanced_ = false;
      required_bit_ = 1;
      missing_ = {};
    }

    // Inlined, so that the key and the flags are constants.
    template <typename T>
    [[gnu::always_inline]] void operator()(std::string_view key, T& member,
                                           format::FieldFlags flags = format::kPlain) {
      const bool required = (flags & format::kRequired) != 0;
      if (key_.size() == key.size() && std::memcmp(key_.data(), key.data(), key.size()) == 0) {
        if (((flags & format::kDetail) == 0 || reader_.with_detail_) && !next_.value().is_null()) {
          reader_.Read(JsonValue{key, next_.value()}, member);
          if (required) required_seen_ |= required_bit_;
        }
        Advance();
      }
      if (!required) return;
      if ((required_seen_ & required_bit_) == 0) missing_ = key;
      required_bit_ <<= 1;
    }

    // Asks for the unknown members that are numbers.
    void OtherCounts(format::Named<std::uint64_t>& counts) { other_counts_ = &counts; }

    // Whether members are left for another pass.
    bool EndPass() {
      if (!advanced_ && next_ != end_) {
        if (std::uint64_t count = 0;
            other_counts_ != nullptr && next_.value().get(count) == simdjson::SUCCESS) {
          other_counts_->emplace_back(key_, count);
        }
        Advance();
      }
      return next_ != end_;
    }

    std::string_view missing() const { return missing_; }

   private:
    [[gnu::always_inline]] void LoadKey() { key_ = next_ != end_ ? next_.key() : ""; }
    [[gnu::always_inline]] void Advance() {
      ++next_;
      advanced_ = true;
      LoadKey();
    }

    RecordReader& reader_;
    simdjson::dom::object::iterator next_;
    const simdjson::dom::object::iterator end_;
    std::string_view key_;  // Of `next_`. At the end it is empty, as no field's key is.
    bool advanced_ = false;
    std::uint64_t required_bit_ = 1;  // Each required field has a bit, in the order of the list.
    std::uint64_t required_seen_ = 0;
    std::string_view missing_;
    format::Named<std::uint64_t>* other_counts_ = nullptr;
  };

  // Each struct gets one flat function, since calls for each small value would slow a report.
  template <typename T>
  [[gnu::flatten, gnu::noinline]] std::string_view ReadFields(const JsonValue& value, T& record) {
    Cursor cursor(*this, value.Object());
    do {
      cursor.BeginPass();
      T::Fields(record, cursor);
    } while (cursor.EndPass());
    return cursor.missing();
  }

  template <typename T>
  void Read(const JsonValue& value, T& member) {
    if constexpr (requires(Cursor & cursor) { T::Fields(member, cursor); }) {
      Check(value, member, ReadFields(value, member));
    } else if constexpr (std::is_enum_v<T>) {
      // A word that a later version added reads as unknown.
      const auto& names = format::NamesOf(member);
      const auto* found = std::find(names.begin(), names.end(), value.Text());
      member = found == names.end() ? T::kUnknown : static_cast<T>(found - names.begin());
    } else {
      ReadScalar(value, member);
    }
  }

  template <typename T>
  void Read(const JsonValue& value, std::optional<T>& member) {
    Read(value, member.emplace());
  }

  template <typename T>
  [[gnu::flatten, gnu::noinline]] void Read(const JsonValue& value, std::vector<T>& items) {
    const simdjson::dom::array list = value.List();
    items.reserve(list.size());
    for (const simdjson::dom::element item : list) Read({value.key, item}, items.emplace_back());
  }

  template <typename T>
  [[gnu::flatten, gnu::noinline]] void Read(const JsonValue& value, format::Named<T>& members) {
    for (const simdjson::dom::key_value_pair pair : value.Object()) {
      const bool is_null = pair.value.is_null();
      if (is_null && !requires(T member) { member.has_value(); }) continue;
      auto& [name, member] = members.emplace_back();
      name = pair.key;
      if constexpr (std::is_same_v<T, std::int64_t>) {
        member = JsonValue{name, pair.value}.Amount();
      } else if (!is_null) {
        Read({name, pair.value}, member);
      }
    }
  }

  void Read(const JsonValue& value, format::Address& address);

  static void ReadScalar(const JsonValue& value, bool& to) { to = value.As<bool>("true or false"); }
  static void ReadScalar(const JsonValue& value, std::string_view& to) { to = value.Text(); }
  static void ReadScalar(const JsonValue& value, double& to) { to = value.Number(); }
  static void ReadScalar(const JsonValue& value, std::uint64_t& to) { to = value.Count(); }
  static void ReadScalar(const JsonValue& value, std::int64_t& to) { to = value.Id(); }
  static void ReadScalar(const JsonValue& value, format::Us& to) { to = value.Us(); }
  static void ReadScalar(const JsonValue& value, format::MonotonicUs& to) { to = value.Number(); }
  static void ReadScalar(const JsonValue& value, format::UtcTime& to) { to.us = value.TimeUs(); }

  // Refuses an inner object that is not whole.
  template <typename T>
  static void Check(const JsonValue& /*value*/, const T& /*member*/, std::string_view missing) {
    if (!missing.empty()) RefuseWithout(missing);
  }
  static void Check(const JsonValue& value, const format::Bins& bins, std::string_view missing);

  const JsonValue root_;
  const bool with_detail_;
  std::vector<format::Module> modules_;  // Read when the first address needs them.
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_READ_RECORD_READER_H_
