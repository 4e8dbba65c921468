// The pool of reader threads, on logs of many chunks. The sanitizer builds run it under TSan.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <latch>
#include <numeric>

#include "review/read/log_reader.h"
#include "telemetry/format/record_writer.h"
#include "tests/support/logs.h"

namespace dwell::review {
namespace {

using namespace ::testing;

constexpr std::uint64_t kRecordsPerFile = 1500;  // Of about 1.5 KB, so eight chunks or more.
constexpr std::uint64_t kBadLineEvery = 500;
constexpr std::int64_t kStartUs = 1'800'000'000'000'000;

// A second apart, so that each thread's cached minute keeps changing.
std::int64_t TimeOf(std::uint64_t seq) {
  return kStartUs + static_cast<std::int64_t>(seq) * 1'000'000;
}

std::string LogFrom(std::uint64_t first_seq) {
  const std::string filler(700, 'x');
  std::string text;
  for (std::uint64_t i = 0; i < kRecordsPerFile; ++i) {
    format::SlowRecord slow;
    slow.seq = first_seq + i;
    slow.time.us = TimeOf(slow.seq);
    const std::string name = std::to_string(slow.seq);
    slow.event = name;
    slow.why = filler;
    slow.buckets = {{"copy", {.caller = format::Address{.module = name}}}};
    text += format::LineOf(slow) + '\n';
    if ((i + 1) % kBadLineEvery == 0) text += "panic\n";
  }
  return text;
}

class ReaderThreads : public TestWithParam<std::size_t> {
 protected:
  ReaderThreads() {
    for (const char* name : {"a.jsonl", "b.jsonl"}) {
      const std::string text = LogFrom(options_.paths.size() * kRecordsPerFile);
      test::WriteText(options_.paths.emplace_back(folder_ / name), text);
      bytes_ += text.size();
    }
  }

  const test::TempFolder folder_;
  ReadOptions options_{.threads = GetParam(), .detail = Detail::kOfEvents};
  std::uint64_t bytes_ = 0;
};

TEST_P(ReaderThreads, DeliverEachRecordOnceAndLocateEachBadLine) {
  ASSERT_GT(bytes_, 3U << 20);
  std::vector<std::uint64_t> progress;
  options_.progress = [&](std::uint64_t done, std::uint64_t total) {
    progress.push_back(done);
    EXPECT_EQ(total, bytes_);
  };
  std::vector<std::vector<std::uint64_t>> seen(options_.threads);
  // No thread goes on until all hold a chunk, or the first could read everything alone.
  std::latch all_reading(static_cast<std::ptrdiff_t>(options_.threads));
  const absl::StatusOr<ReadOutcome> outcome =
      ReadLogs(options_, [&](std::size_t thread, const Record& record) {
        if (seen[thread].empty()) all_reading.arrive_and_wait();
        const auto& slow = *std::get<const Logged<format::SlowRecord>*>(record);
        seen[thread].push_back(slow.seq);
        EXPECT_EQ(slow.time.us, TimeOf(slow.seq));
        EXPECT_EQ(slow.event, std::to_string(slow.seq));
        EXPECT_EQ(slow.buckets.at(0).second.caller.value().module, slow.event);
      });
  ASSERT_TRUE(outcome.ok()) << outcome.status();

  std::vector<std::uint64_t> all;
  for (const std::vector<std::uint64_t>& some : seen)
    all.insert(all.end(), some.begin(), some.end());
  std::sort(all.begin(), all.end());
  std::vector<std::uint64_t> expected(2 * kRecordsPerFile);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(all, expected);

  std::vector<std::string> bad_lines;
  for (const std::string& path : options_.paths) {
    for (const int line : {501, 1002, 1503})
      bad_lines.push_back(fmt::format("{}:{}: it holds no JSON", path, line));
  }
  EXPECT_EQ(outcome->skipped, bad_lines);
  EXPECT_EQ(outcome->skipped_lines, bad_lines.size());
  EXPECT_TRUE(std::is_sorted(progress.begin(), progress.end()));
  EXPECT_THAT(progress, Contains(bytes_));
}

INSTANTIATE_TEST_SUITE_P(, ReaderThreads, Values(1, 2, 7), PrintToStringParamName());

}  // namespace
}  // namespace dwell::review
