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

TEST_F(Redis, TenSlowCommandsAreNamedAsSlowlogNamesThemWithStacksThatReachMain) {
  Begin({"--threshold=10ms"});
  Ask("debug populate 400000");
  for (const char* fill :
       {"'sadd', 'set'", "'rpush', 'list'", "'zadd', 'sorted', i", "'hset', 'hash', i"})
    Ask(std::string("eval \"for i = 1, 400000 do redis.call(") + fill + ", 'x' .. i) end\" 0");
  Ask("config set slowlog-log-slower-than 10000");
  Ask("slowlog reset");
  const std::size_t earlier = Logged("slow").size();
  for (const char* command :
       {"keys '*none*'", "sort list alpha limit 0 1", "sunionstore copy set",
        "zunionstore union 1 sorted", "copy hash hash2", "del set copy hash2",
        "eval 'for i = 1, 2e7 do end' 0", "debug sleep 0.1", "save", "flushall"})
    Ask(command);
  const Json slowlog = Json::parse(Ask("--json slowlog get 20"));
  End();

  ASSERT_THAT(slowlog, SizeIs(10));
  const std::string report = Out("dwell report --top 100 dwell.jsonl");
  for (const Json& entry : slowlog) {
    std::string verb = entry.at(3).at(0);
    std::ranges::transform(verb, verb.begin(), toupper);
    EXPECT_THAT(report, HasSubstr("  " + verb + " from redis-cli (pid "));
  }
  EXPECT_GE(Logged("slow").size(), earlier + 10);
  if (!MayUsePerf()) GTEST_SKIP() << "perf_event_open is refused, so there are no samples";
  double sampled_us = 0;
  double whole_us = 0;
  std::istringstream lines(Out("dwell hotspots --folded dwell.jsonl"));
  for (std::string line; std::getline(lines, line);) {
    const double us =
        std::ranges::count(line, ';') > 1 ? std::stod(line.substr(line.rfind(' '))) : 0;
    sampled_us += us;
    whole_us += line.find(";main;") != std::string::npos ? us : 0;
  }
  EXPECT_GT(whole_us, 0.95 * sampled_us);
}

// Redis formats a value in a buffer on its stack, and its script has one in a string.
TEST_F(Redis, NoSecretInARequestOnAStackOrInAPasswordReachesAnyOutput) {
  Begin({"--threshold=1us", "--show-requests", "--socket=dwell.sock"});
  // A short turn that is preempted may name no request, so those that must be seen are repeated.
  for (int i = 0; i < 8; ++i) Ask("set shown-key SECRET-value");
  Ask("eval \"for i = 1, 3e5 do string.format('%s', 'SECRET-on-stack') end\" 0");
  Ask("config set requirepass SECRET-password");
  for (int i = 0; i < 8; ++i) Ask("--no-auth-warning -a SECRET-password echo SECRET-echo");
  const std::string live =
      Out("dwell stats --json --socket dwell.sock; dwell stats --prometheus --socket dwell.sock");
  End();
  const std::string all =
      live + run_->err() +
      Out("cat dwell*.jsonl; dwell report --top 999 dwell.jsonl; dwell report --html - dwell.jsonl;"
          "dwell show dwell.jsonl; dwell timeline -o - dwell.jsonl; dwell hotspots --folded "
          "dwell.jsonl");
  EXPECT_THAT(all, AllOf(HasSubstr("SET shown-key"), HasSubstr("AUTH")));
  EXPECT_EQ(all.find("SECRET"), std::string::npos);
  // Its first six bytes as an address would be written: in decimal, or in hex.
  for (const char* number : {"92656709616979", "544552434553"})
    EXPECT_EQ(all.find(number), std::string::npos);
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
