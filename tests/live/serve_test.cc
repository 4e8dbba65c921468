// dwell serve, while its daemons come, go and hang.

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "cli/live/metrics/merge.h"
#include "tests/live/harness.h"

namespace dwell::live {
namespace {

using namespace ::testing;
using Serve = InFolder;

auto ShowsUp(const std::string& label) {
  return AllOf(HasSubstr("dwell_up{daemon=\"" + label + "\"} 1\n"),
               HasSubstr("dwell_event_cost_seconds_count{daemon=\"" + label + "\""));
}

// With no other sample, since old figures would pass for new ones.
auto ShowsDown(const std::string& label) {
  return AllOf(HasSubstr("dwell_up{daemon=\"" + label + "\"} 0\n"),
               Not(HasSubstr("{daemon=\"" + label + "\",")));
}

TEST(MergeMetrics, GroupsEachFamilyUnderOneHeader) {
  const auto text = [](const std::string& label) {
    return "# HELP b B.\n# TYPE b histogram\nb_sum{" + label + "} 1\nb_count{" + label +
           "} 2\n# HELP c C.\n# TYPE c gauge\nc{" + label + "} 3\n";
  };
  EXPECT_THAT(MergeMetrics({{"x", text("x")}, {"\"\\\n", std::nullopt}, {"y", text("y")}}),
              EndsWith(R"(# TYPE dwell_up gauge
dwell_up{daemon="x"} 1
dwell_up{daemon="\"\\\n"} 0
dwell_up{daemon="y"} 1
# HELP b B.
# TYPE b histogram
b_sum{x} 1
b_count{x} 2
b_sum{y} 1
b_count{y} 2
# HELP c C.
# TYPE c gauge
c{x} 3
c{y} 3
)"));
}

TEST_F(Serve, FollowsADaemonThroughACrashAndARestart) {
  Exporter exporter({"--timeout=45s"});
  EXPECT_THAT(exporter.Metrics(), ShowsDown("dwell.sock"));
  for (const int signal_number : {SIGKILL, SIGTERM}) {
    Daemon daemon;
    EXPECT_THAT(exporter.Metrics(), ShowsUp("dwell.sock"));
    daemon.End(signal_number);
    EXPECT_THAT(exporter.Metrics(), ShowsDown("dwell.sock"));
    EXPECT_THAT(exporter.Metrics(), ShowsDown("dwell.sock"));
  }
  const Finished finished = exporter.End(SIGTERM);
  EXPECT_EQ(finished.code, 0);
  EXPECT_EQ(std::ranges::count(finished.err, '\n'), 5) << "a line for each change:\n"
                                                       << finished.err;
}

TEST_F(Serve, AHungDaemonDoesNotCostTheOthersTheirScrape) {
  const Daemon hung("hung");
  const Daemon well("well");
  // Longer than the test's client waits, so only the scraper's own timeout can save the scrape.
  const Exporter exporter({"--timeout=1h", "--socket", "hung=hung.sock", "well=well.sock"});
  hung.Freeze();
  EXPECT_TRUE(Eventually(
      [&] { return Value(exporter.Metrics("0.5"), AllOf(ShowsDown("hung"), ShowsUp("well"))); }));
  hung.Signal(SIGCONT);
  EXPECT_THAT(exporter.Metrics(), AllOf(ShowsUp("hung"), ShowsUp("well")));
}

// Up, but its samples are under another label.
auto ShowsAlias(const std::string& label) {
  return AllOf(HasSubstr("dwell_up{daemon=\"" + label + "\"} 1\n"),
               Not(HasSubstr("{daemon=\"" + label + "\",")));
}

TEST_F(Serve, CountsADaemonOnceThroughAnyNumberOfLinks) {
  Daemon daemon("mq");
  const Daemon other("other");
  Out("ln -s mq.sock mq.1.sock && ln -s mq.sock mq.2.sock");
  const Exporter exporter(
      {"--timeout=45s", "--socket", "mq.1.sock", "mq.sock", "mq.2.sock", "other.sock"});
  EXPECT_THAT(exporter.Metrics(), AllOf(ShowsUp("mq.sock"), ShowsAlias("mq.1.sock"),
                                        ShowsAlias("mq.2.sock"), ShowsUp("other.sock")));

  const Exporter links_only({"--timeout=45s", "--socket", "mq.1.sock", "mq.2.sock"});
  EXPECT_THAT(links_only.Metrics(), AllOf(ShowsUp("mq.1.sock"), ShowsAlias("mq.2.sock")));
  Out("rm mq.1.sock");
  EXPECT_THAT(links_only.Metrics(), AllOf(ShowsDown("mq.1.sock"), ShowsUp("mq.2.sock")));
  daemon.End(SIGKILL);
  EXPECT_THAT(exporter.Metrics(), AllOf(ShowsDown("mq.sock"), ShowsDown("mq.2.sock")));
}

// Listens on `path`, and gives its first client one sample under that label.
std::jthread AnswerOnce(const std::string& path, const std::string& run) {
  const int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const timeval limit{.tv_sec = 45};
  setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  EXPECT_EQ(bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  EXPECT_EQ(listen(listener, 1), 0);
  const std::string text =
      "dwell_event_cost_seconds_count{daemon=\"" + path + "\",event=\"a\"} 1\n";
  const nlohmann::json reply = {{"v", 1}, {"ok", true}, {"text", text}, {"run", run}};
  return std::jthread([listener, line = reply.dump() + '\n'] {
    const int peer = accept(listener, nullptr, nullptr);
    EXPECT_EQ(send(peer, line.data(), line.size(), MSG_NOSIGNAL), std::ssize(line));
    close(peer);
    close(listener);
  });
}

TEST_F(Serve, CountsARunOnceThroughAnyNumberOfSockets) {
  const Exporter exporter({"--timeout=45s", "--socket", "a", "b", "c"});
  const std::jthread daemons[] = {AnswerOnce("a", "aa11"), AnswerOnce("b", "aa11"),
                                  AnswerOnce("c", "cc33")};
  EXPECT_THAT(exporter.Metrics(), AllOf(ShowsUp("a"), ShowsAlias("b"), ShowsUp("c")));
}

TEST_F(Serve, IdleConnectionsHoldUpNoScrape) {
  const Exporter exporter({});
  const sockaddr_in address{
      AF_INET, htons(static_cast<std::uint16_t>(exporter.port())), {htonl(INADDR_LOOPBACK)}};
  std::vector<int> idle(32);
  for (int& fd : idle) {
    fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ASSERT_EQ(connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  }
  EXPECT_THAT(exporter.Metrics(), ShowsDown("dwell.sock"));
  // Had the scrape waited for them to time out, the first would be closed by now.
  EXPECT_EQ(recv(idle[0], nullptr, 1, MSG_DONTWAIT), -1);
  for (const int fd : idle) close(fd);
}

TEST_F(Serve, RefusesAPortThatIsTaken) {
  const Exporter first({});
  const Finished second = Dwell({"serve", "--listen=127.0.0.1:" + std::to_string(first.port())});
  EXPECT_EQ(second.code, 1);
  EXPECT_THAT(second.err, HasSubstr("already in use"));
}

}  // namespace
}  // namespace dwell::live
