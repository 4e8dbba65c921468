// Addresses in this very program, resolved by the dwell command.

#include <link.h>

#include "telemetry/symbols/plain_name.h"
#include "tests/review/harness.h"

namespace dwell::review {
namespace {

[[gnu::noinline]] std::uintptr_t ReturnAddress() {
  return reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
}

constexpr int kInnerLine = __LINE__ + 1;
[[gnu::always_inline]] inline std::uintptr_t InlinedInner() { return ReturnAddress(); }
[[gnu::noinline]] std::uintptr_t OuterCaller() { return InlinedInner(); }

class OwnAddresses : public InFolder {
 protected:
  void SetUp() override {
    if (!IsInstalled("readelf")) GTEST_SKIP() << "readelf is not on the PATH";
    build_id_ = LinesOf(Out("readelf -n '" + program_ + "' | sed -n 's/.*Build ID: //p'")).at(0);
  }

  // 30 ms under a caller's address, as `dwell run` writes it, and 20 ms under a sampled stack.
  void WriteWith(const std::string& path, const std::string& build_id) {
    const std::uintptr_t offset = OuterCaller() - _r_debug.r_map->l_addr;
    json called = SlowRecord(1, 30'000, R"({"delay_us": null,
        "buckets": {"lock": {"count": 1, "total_us": 30000}}})");
    called["buckets"]["lock"]["caller"] = {0, offset};
    json sampled = SlowRecord(2, 20'000, R"({"buckets": {"copy": {"count": 1, "total_us": 20000}},
        "stacks": {"samples": [{"count": 9, "frames": [[null, 4096]]}]}})");
    sampled["stacks"]["samples"][0]["frames"].push_back({0, offset});
    called["modules"] = sampled["modules"] = {{{"path", path}, {"build_id", build_id}}};
    WriteLog("a.jsonl", {called, sampled});
  }

  const std::string program_ = std::filesystem::read_symlink("/proc/self/exe");
  const std::string line_ = "hotspots_test.cc:" + std::to_string(kInnerLine);
  std::string build_id_;
};

TEST_F(OwnAddresses, CallersAndStacksResolveWithTheirInlinedFrames) {
  WriteWith(program_, build_id_);
  EXPECT_THAT(LinesOf(Out("dwell hotspots a.jsonl")).at(2),
              ContainsRegex("50.0 ms +100% +both +" + line_ + " .*InlinedInner"));
  EXPECT_THAT(LinesOf(Out("dwell hotspots a.jsonl --folded")),
              ElementsAre(MatchesRegex("enqueue;copy;.*OuterCaller;.*InlinedInner;0x1000 20000"),
                          "enqueue;lock (" + line_ + ") 30000"));
  EXPECT_THAT(Out("dwell hotspots a.jsonl --csv"), HasSubstr("line,50000.000,20000.000,"));
  EXPECT_THAT(Out("dwell hotspots a.jsonl --annotate --sources \"$SRC\""),
              ContainsRegex("100% +[0-9]+ +[^\n]*return ReturnAddress"));
  EXPECT_THAT(Out("dwell show a.jsonl --id 1"), HasSubstr("InlinedInner at " + line_));
  EXPECT_THAT(Out("dwell show a.jsonl --id 2"), HasSubstr("OuterCaller at hotspots_test.cc"));
}

TEST_F(OwnAddresses, ARebuiltBinaryGivesOffsetsAndAWarning) {
  WriteWith(program_, "0123abcd");
  for (const std::string command : {"hotspots", "show"}) {
    const Finished ran = Sh("dwell " + command + " a.jsonl");
    EXPECT_THAT(ran.out, AllOf(HasSubstr("review_test+0x"), Not(HasSubstr("Inner"))));
    EXPECT_THAT(LinesOf(ran.err), Contains(HasSubstr("has been rebuilt")).Times(1));
  }
}

TEST_F(OwnAddresses, AMissingBinaryIsFoundUnderBinaries) {
  WriteWith(folder / "gone/broker", build_id_);
  const Finished ran = Sh("dwell hotspots a.jsonl");
  EXPECT_THAT(ran.out, HasSubstr("broker+0x"));
  EXPECT_THAT(ran.err, HasSubstr("is not on this host"));
  std::filesystem::create_symlink(program_, folder / "broker");
  EXPECT_THAT(Out("dwell hotspots a.jsonl --binaries ."), HasSubstr(line_));
}

using BucketSites = InFolder;

TEST_F(BucketSites, AnEventInBothLogsCountsOnce) {
  WriteLog("a.jsonl", {SlowRecord(1, 30'000, R"({"other_us": 30000})"),
                       SlowRecord(1, 30'000, R"({"other_us": 30000, "kind": "event"})"),
                       SlowRecord(2, 500, R"({"other_us": 500, "kind": "event"})")});
  EXPECT_EQ(Out("dwell hotspots a.jsonl --folded"), "enqueue;(no bucket) 30500\n");
}

TEST(PlainNames, LoseParametersAndKeepOperators) {
  EXPECT_EQ(symbols::PlainName("main"), "main");
  EXPECT_EQ(symbols::PlainName("_ZNSt6vectorIiSaIiEE9push_backERKi"), "std::vector<>::push_back");
  EXPECT_EQ(symbols::PlainName("_ZNK3KeyltERKS_"), "Key::operator<");
  EXPECT_EQ(symbols::PlainName("_ZZ4mainENKUliE_clEi"), "main::{lambda#1}::operator()");
  EXPECT_EQ(symbols::PlainName("_ZN12_GLOBAL__N_14SpinEv.part.0"), "Spin");
}

}  // namespace
}  // namespace dwell::review
