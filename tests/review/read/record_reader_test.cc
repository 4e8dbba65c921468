// What RecordWriter writes, RecordReader must read back, and what is damaged it must refuse.

#include "review/read/record_reader.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <deque>
#include <nlohmann/json.hpp>

#include "review/read/line_parser.h"
#include "telemetry/format/record_writer.h"
#include "telemetry/format/replies.h"

namespace dwell::review {
namespace {

using namespace ::testing;

// Gives every field of a struct a value that no other has. It follows the
// field lists, so a new field is tested without a change here.
class Filler {
 public:
  template <typename T>
  void operator()(std::string_view /*key*/, T& member, format::FieldFlags = format::kPlain) {
    Fill(member);
  }

  template <typename T>
  void Fill(T& member) {
    if constexpr (requires { T::Fields(member, *this); }) {
      T::Fields(member, *this);
    } else if constexpr (std::is_enum_v<T>) {
      member = static_cast<T>(1 + ++next_ % 3);
    } else if constexpr (std::is_same_v<T, bool>) {
      member = !member;
    } else if constexpr (std::is_integral_v<T>) {
      member = ++next_;
    } else {
      member = ++next_ + 0.25;
    }
  }
  template <typename T>
  void Fill(std::optional<T>& member) {
    Fill(member.emplace());
  }
  template <typename T>
  void Fill(std::vector<T>& items) {
    items.resize(2);
    for (T& item : items) Fill(item);
  }
  template <typename T>
  void Fill(std::pair<std::string_view, T>& named) {
    Fill(named.first);
    Fill(named.second);
  }
  // In rising order, as the reader sorts names.
  void Fill(std::string_view& text) {
    text = texts_.emplace_back(fmt::format("{:05} \"é\n", ++next_));
  }
  // Falling, as an interval starts before its summary.
  void Fill(format::UtcTime& time) { time.us = 1'800'000'000'000'000 - ++next_ * 1'000'001LL; }
  void Fill(format::Address& address) {
    Fill(address.module);
    Fill(address.build_id);
    Fill(address.offset);
  }

 private:
  int next_ = 0;
  std::deque<std::string> texts_;
};

// Every value in a struct, one a line, without the help of the writer.
struct Lister {
  template <typename T>
  void operator()(std::string_view key, const T& member, format::FieldFlags = format::kPlain) {
    text += key;
    List(member);
  }

  template <typename T>
  void List(const T& member) {
    if constexpr (requires { T::Fields(member, *this); }) {
      T::Fields(member, *this);
    } else if constexpr (requires { member.has_value(); }) {
      member ? List(*member) : List(std::string_view("(null)"));
    } else if constexpr (requires { member.capacity(); }) {
      for (const auto& item : member) List(item);
    } else if constexpr (requires { member.second; }) {
      (*this)(member.first, member.second);
    } else if constexpr (std::is_same_v<T, format::Address>) {
      text += fmt::format(" {} {} {}\n", member.module, member.build_id, member.offset);
    } else if constexpr (std::is_same_v<T, format::UtcTime>) {
      List(member.us);
    } else if constexpr (std::is_base_of_v<format::Us, T>) {
      List(member.value);
    } else if constexpr (std::is_enum_v<T>) {
      List(static_cast<int>(member));
    } else {
      text += fmt::format(" {}\n", member);
    }
  }

  std::string text;
};

template <typename T>
std::string ValuesOf(const T& record) {
  Lister lister;
  lister.List(record);
  return lister.text;
}

template <typename Kind>
std::string ValuesReadFrom(const std::string& line, LineParser& parser) {
  const std::optional<Record> record = parser.ParseKept(line);
  const Kind* read = record ? GetIf<Kind>(*record) : nullptr;
  return read != nullptr ? ValuesOf(*read) : "refused: " + line;
}

template <typename Kind>
void ExpectRoundTrip(const Logged<Kind>* /*kind*/) {
  SCOPED_TRACE(Kind::kKind);
  Filler filler;
  Kind full;
  filler.Fill(full);
  const std::string line = format::LineOf(full);
  LineParser parser(Detail::kOfAll);
  EXPECT_EQ(ValuesReadFrom<Kind>(line, parser), ValuesOf(full));
  EXPECT_EQ(ValuesReadFrom<Kind>(nlohmann::json::parse(line).dump(), parser), ValuesOf(full))
      << "with sorted keys";

  // The parser reuses its records, and nothing of the last line may show in the next.
  const std::string bare = fmt::format(
      R"({{"v":1,"kind":"{}","time":"{}","event":"a","flow":"a","key":"a","start":"2026-01-05T09:14:06Z","cost_us":{},"total_us":{},"age_us":1,"how":"a","length_us":1,"interval":{{"start":"{}"}}}})",
      Kind::kKind, "2026-01-05T09:14:07Z", std::is_same_v<Kind, format::SummaryRecord> ? "{}" : "1",
      std::is_same_v<Kind, format::FlowSummaryRecord> ? "{}" : "1", "2026-01-05T09:14:06Z");
  LineParser fresh(Detail::kOfAll);
  EXPECT_THAT(ValuesReadFrom<Kind>(bare, parser),
              AllOf(Not(StartsWith("refused")), ValuesReadFrom<Kind>(bare, fresh)));
}

template <typename... Pointers>
void ExpectRoundTrips(const std::variant<Pointers...>& /*any*/) {
  (ExpectRoundTrip(Pointers()), ...);
}

TEST(RoundTrip, EveryKindOfRecord) { ExpectRoundTrips(Record()); }

template <typename Reply>
void ExpectReplyRoundTrip() {
  Filler filler;
  Reply full;
  filler.Fill(full);
  std::string line;
  format::RecordWriter(line).Write(full);
  simdjson::dom::parser parser;
  JsonValue root;
  ASSERT_EQ(parser.parse(line).get(root.element), simdjson::SUCCESS) << line;
  Reply read;
  EXPECT_EQ(RecordReader(root, /*with_detail=*/true).Fill(read), "");
  EXPECT_EQ(ValuesOf(read), ValuesOf(full));
}

TEST(RoundTrip, EveryKindOfReply) {
  ExpectReplyRoundTrip<format::MetricsReply>();
  ExpectReplyRoundTrip<format::StatsReply>();
}

TEST(RoundTrip, NullsNegativesAndExtremes) {
  format::SlowRecord slow;
  slow.time.us = 0;
  slow.seq = UINT64_MAX;
  slow.begin_us = -1.5;
  slow.counts = {{"least", INT64_MIN}, {"most", INT64_MAX}};
  slow.counters = {{"cycles", std::nullopt}};
  slow.metrics = {{"ipc", std::nullopt}};
  slow.gathered.wait = format::Wait{.address = format::Address{.offset = UINT64_MAX}};
  LineParser parser(Detail::kOfAll);
  EXPECT_EQ(ValuesReadFrom<format::SlowRecord>(format::LineOf(slow), parser), ValuesOf(slow));
}

TEST(DamagedRecord, IsRefusedWithItsCause) {
  const auto with_bins = [](const std::string& bins) {
    return R"({"kind":"summary","interval":{"start":"2026-01-05T09:14:06Z","cost_us":{"bins":)" +
           bins + "}}}";
  };
  const std::pair<std::string, std::string> cases[] = {
      {R"({"later":{"key":1},"verdict":"from_the_future","seq":1e3})", ""},
      {R"({"time":null})", "it has no time"},
      {R"({"event":null})", "it names no event"},
      {R"({"cost_us":null,"time":null})", "it has no cost_us"},
      {R"({"kind":"stuck"})", "it has no age_us"},
      {R"({"kind":"summary"})", "it is a summary with no interval"},
      {R"({"kind":"summary","interval":{}})", "it is a summary with no interval"},
      {R"({"cost_us":-1})", R"("cost_us" is not a duration)"},
      {R"({"pid":-1})", R"("pid" is not a whole number)"},
      {R"({"tags":{"queue":7}})", R"("queue" is not text)"},
      {R"({"buckets":[]})", R"("buckets" is not an object)"},
      {R"({"buckets":{"a":{"caller":[0,1]}}})",
       R"("caller" is not in one of the record's modules)"},
      {R"({"buckets":{"a":{"caller":[null]}}})", R"("caller" is not a module and an offset)"},
      {with_bins(R"({"mid":[1]})"), R"("bins" is not a histogram)"},
      {with_bins(R"({"mid":[-1],"count":[1]})"), R"("mid" is not a duration)"},
      {with_bins(R"({"mid":[1],"count":[]})"),
       R"("bins" is not a histogram with a count for each bin)"}};
  LineParser parser(Detail::kOfEvents);
  for (const auto& [changes, cause] : cases) {
    nlohmann::json record = nlohmann::json::parse(
        R"({"v":1,"kind":"slow","time":"2026-01-05T09:14:07Z","event":"a","cost_us":1})");
    record.update(nlohmann::json::parse(changes));
    const std::string line = record.dump();
    const std::string padded = line + std::string(kLinePadding, ' ');
    const ParsedLine parsed = parser.Parse({padded.data(), line.size()});
    EXPECT_EQ(parsed.fault, cause) << changes;
    EXPECT_EQ(parsed.record.has_value(), cause.empty()) << changes;
  }
}

}  // namespace
}  // namespace dwell::review
