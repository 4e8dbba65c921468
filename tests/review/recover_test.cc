// `dwell recover` and `dwell timeline` on a recorder's file and a dump of each version.

#include "tests/review/harness.h"

namespace dwell::review {
namespace {

class RecorderSample : public InFolder {
 protected:
  RecorderSample() {
    Out("gzip -dc $SRC/tests/review/samples/recorder-v5.gz >host.dwell");
    Out("cp $SRC/tests/review/samples/v1.dump .");
  }

  static std::string Refusal(const std::string& file) {
    const Finished ran = Dwell({"recover", file});
    EXPECT_EQ(ran.code, 1);
    EXPECT_EQ(ran.out, "");
    return ran.err;
  }
};

TEST_F(RecorderSample, GivesOrdinaryRecordsAndTheReportLeadsWithTheDeath) {
  Out("dwell recover host.dwell >last.jsonl");
  EXPECT_THAT(RecordsOf("last.jsonl", "event"), SizeIs(303));
  EXPECT_EQ(RecordsOf("last.jsonl", "slow").at(0)["tags"]["msg"], "finished");
  EXPECT_EQ(RecordsOf("last.jsonl", "mark").at(0)["text"], "leader changed");
  EXPECT_EQ(RecordsOf("last.jsonl", "summary").at(0)["count"], 302);
  const Finished report = Dwell({"report", "last.jsonl"});
  EXPECT_EQ(report.err, "");
  EXPECT_THAT(report.out,
              StartsWith("Findings\n  test (pid 811) on mq1 died without stopping dwell, "
                         "at least 45.0 ms into publish #303 in fsync on thread 815 (msg=m42)"));
  EXPECT_EQ(Dwell({"report", "last.jsonl", "--max-slow", "100"}).code, 3) << "for the hang";
}

TEST_F(RecorderSample, AHangKeepsWhatWasGatheredBeforeTheDeath) {
  Out("dwell recover host.dwell >last.jsonl");
  EXPECT_THAT(Out("dwell show last.jsonl --id 303"), HasSubstr("m42"));
  json alive = RecordsOf("last.jsonl", "stuck").at(0);
  alive.erase("stacks_missing");
  alive.update({{"age_us", 30'000}, {"why", "not ended after 30.0 ms in Journal::Sync"}});
  WriteLog("before.jsonl", {alive});
  EXPECT_THAT(Out("dwell report before.jsonl last.jsonl"),
              ContainsRegex("45.0 ms +stuck[^\n]*\n[^\n]*Journal::Sync"));
  EXPECT_THAT(Out("dwell show before.jsonl last.jsonl --id 303"), HasSubstr("Journal::Sync"));
}

TEST_F(RecorderSample, ADumpGivesItsEventsAndIsNoLogToAReport) {
  const std::vector<json> events = RecordsIn(Out("dwell recover v1.dump"), "event");
  ASSERT_THAT(events, SizeIs(300));
  EXPECT_EQ(events[299]["seq"], 300);
  EXPECT_EQ(events[299]["delay_us"], 2);
  EXPECT_EQ(events[299]["cost_us"], 10);
  EXPECT_EQ(events[299]["flow_type"], "message");
  Out("cp $SRC/tests/review/samples/v1.jsonl .");
  EXPECT_EQ(Sh("dwell report v1.*").err, "");
}

TEST_F(RecorderSample, ACutDumpGivesWhatItHoldsAndSaysSo) {
  const Finished ran = Sh("head -c -700 v1.dump >cut.dump && dwell recover cut.dump");
  EXPECT_EQ(ran.code, 0);
  EXPECT_THAT(ran.err, HasSubstr("cut.dump: it is cut short or damaged"));
  const std::vector<json> events = RecordsIn(ran.out, "event");
  EXPECT_THAT(events, SizeIs(AllOf(Gt(100), Lt(300))));
  EXPECT_GT(RecordsIn(ran.out, "dump").at(0)["from_us"], events.at(0)["begin_us"]);
}

TEST_F(RecorderSample, AnyOtherFileGetsAMessageThatNamesIt) {
  Out("echo hello | tee text >text.dump; head -c 9000 host.dwell >cut; : >empty; mkfifo pipe");
  Out("sed 's/\"dump_version\":1/\"dump_version\":2/' v1.dump >new.dump");
  Out("sed 's/$/\\r/' v1.dump >crlf.dump");
  EXPECT_THAT(Refusal("text"), HasSubstr("text: it is not a recorder's file"));
  EXPECT_THAT(Refusal("text.dump"), HasSubstr("text.dump: it is not a dump"));
  EXPECT_THAT(Refusal("cut"), HasSubstr("cut: it is cut short"));
  EXPECT_THAT(Refusal("empty"), HasSubstr("empty: it is empty"));
  EXPECT_THAT(Refusal("pipe"), HasSubstr("pipe: it is not a regular file"));
  EXPECT_THAT(Refusal("none"), HasSubstr("none: No such file"));
  EXPECT_THAT(Refusal("new.dump"), HasSubstr("new.dump: it is a dump of version 2"));
  EXPECT_THAT(Refusal("crlf.dump"), HasSubstr("crlf.dump: its line ends were converted"));
}

}  // namespace
}  // namespace dwell::review
