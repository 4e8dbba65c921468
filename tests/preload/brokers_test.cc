// Real brokers under dwell run, on Unix sockets, driven by their own clients.

#include <csignal>

#include "tests/preload/under_run.h"
#include "tests/support/seccomp_filter.h"

namespace dwell::test {
namespace {

class Redis : public UnderRun {
 protected:
  void SetUp() override {
    if (!IsInstalled("redis-server")) GTEST_SKIP() << "redis-server is not installed";
  }

  void Begin(const Words& flags) {
    run_.emplace(
        Joined(Joined({"dwell", "run"}, flags),
               {"--", "redis-server", "--port", "0", "--unixsocket", "redis.sock", "--save", "",
                "--enable-debug-command", "yes", "--slowlog-log-slower-than", "250000"}));
    ASSERT_TRUE(Eventually([] { return Sh("redis-cli -s redis.sock ping").out == "PONG\n"; }))
        << run_->out();
  }

  static std::string Ask(const std::string& command) {
    return Out("redis-cli -s redis.sock " + command);
  }
  void End() { EXPECT_EQ(run_->End(SIGTERM).code, 0); }

  std::optional<Child> run_;
};

TEST_F(Redis, EverySlowlogEntryHasARecordThatAgreesAndNamesTheCause) {
  Begin({"--threshold=250ms"});
  Ask("debug sleep 1");
  Ask("eval 'local function now() local t = redis.call(\"time\") return t[1] + t[2] / 1e6 end "
      "local stop = now() + 1.5 while now() < stop do end' 0");
  const Json slowlog = Json::parse(Ask("--json slowlog get"));
  End();
  const std::vector<Json> slow = Logged("slow");
  ASSERT_THAT(slow, SizeIs(2));
  ASSERT_THAT(slowlog, SizeIs(2));
  for (const int i : {0, 1}) {
    const double theirs_us = slowlog.at(1 - i).at(2);
    EXPECT_NEAR(slow[i].at("cost_us").get<double>(), theirs_us, theirs_us * 0.05);
  }
  EXPECT_EQ(slow[0].value("verdict", ""), "blocked");
  EXPECT_EQ(slow[0].value("worst_bucket", ""), "sleep");
  // On a loaded machine the script really is preempted.
  const bool had_a_cpu =
      slow[1]["thread"].value("cpu_us", 0.0) > 0.7 * slow[1].value("cost_us", 0.0);
  EXPECT_THAT(slow[1].value("verdict", ""), AnyOf("cpu", had_a_cpu ? "cpu" : "preempted"));
}

TEST_F(Redis, IdleItLogsNoSlowEventAndKeepsItsAllocator) {
  Begin({"--threshold=90ms", "--wrap=lock,alloc"});  // Its loop waits 100 ms at a time.
  Ask("debug populate 1000");
  Ask("blpop nothing 1");
  EXPECT_THAT(Ask("info memory"), ContainsRegex("allocator_allocated:[1-9]"));
  End();
  for (const Json& slow : Logged("slow")) EXPECT_EQ(slow.value("verdict", ""), "preempted");
  EXPECT_GE(Logged("summary").back().at("count").get<int>(), 10);
}

TEST_F(Redis, UnderTheFilterOfDebiansUnitItRunsAndItsStallsAreLogged) {
  if (!HasSeccompFilters()) GTEST_SKIP() << "this kernel has no seccomp filters";
  InChild([&] {
    AllowOnly(CallsOfTheRedisUnit());
    Begin({"--exec"});
    Ask("debug sleep 0.3");
    EXPECT_THAT(run_->End(SIGTERM), FieldsAre(0, _, HasSubstr("refuses perf_event_open")));
  });
  ASSERT_TRUE(Eventually([] { return !Logged("exit").empty(); }));
  EXPECT_THAT(Logged("slow"), Contains(Truly([](const Json& slow) {
                return slow.value("worst_bucket", "") == "sleep" && slow.at("verdict") == "blocked";
              })));
}

using Mosquitto = UnderRun;

TEST_F(Mosquitto, ALargePersistenceSaveIsFileIoOrSync) {
  if (!IsInstalled("mosquitto") || !IsInstalled("mosquitto_pub"))
    GTEST_SKIP() << "mosquitto is not installed";
  // As root it becomes another user, who can write only to `store`.
  Out("chmod 755 . && mkdir -m 777 store && head -c 16000000 /dev/zero >payload");
  WriteText("mosquitto.conf",
            "listener 0 store/mqtt.sock\nallow_anonymous true\npersistence true\n"
            "persistence_location store/\n");
  Child run({"dwell", "run", "--threshold=10ms", "--", "mosquitto", "-c", "mosquitto.conf"});
  const std::string publish = "mosquitto_pub --unix store/mqtt.sock -q 1 -t ";
  ASSERT_TRUE(Eventually([&] { return Sh(publish + "hello -n").code == 0; })) << run.err();
  for (int i = 0; i < 8; ++i) Out(publish + std::to_string(i) + " -r -f payload");
  run.Signal(SIGUSR1);
  EXPECT_TRUE(Eventually([] {
    return std::ranges::any_of(Logged("slow"), [](const Json& slow) {
      const std::string worst = slow.value("worst_bucket", "");
      return slow.at("buckets").contains("sync") && (worst == "file_io" || worst == "sync");
    });
  })) << ReadText("dwell.jsonl");
  EXPECT_EQ(run.End(SIGTERM).code, 0);
}

}  // namespace
}  // namespace dwell::test
