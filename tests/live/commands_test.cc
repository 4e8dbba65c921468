// dwell mode, set and stats, as an operator runs them against dwell-sim.

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "tests/live/harness.h"

namespace dwell::live {
namespace {

using namespace ::testing;
using LiveCommands = InFolder;

void ExpectFailure(const Finished& finished, int code, const std::string& message) {
  EXPECT_EQ(finished.code, code) << finished.err;
  EXPECT_EQ(finished.out, "");
  EXPECT_THAT(finished.err, HasSubstr(message));
}

TEST_F(LiveCommands, ModeChangesOneResourceOrAllAndIsLogged) {
  Daemon daemon;
  EXPECT_THAT(Dwell({"mode", "Profile", "--resource", "0"}).out, HasSubstr("profile"));
  EXPECT_EQ(daemon.StatsJson()["mode"], "watch");
  EXPECT_EQ(daemon.StatsJson()["events"][0]["mode"], "profile");
  EXPECT_THAT(Dwell({"stats"}).out, HasSubstr("mode watch, resource 0 profile"));
  EXPECT_EQ(Dwell({"mode", "off"}).code, 0);
  EXPECT_EQ(nlohmann::json::parse(Dwell({"stats", "--json"}).out)["mode"], "off");
  daemon.Finish();
  EXPECT_THAT(daemon.Records("change"), SizeIs(2));
}

TEST_F(LiveCommands, DumpGivesAFileThatCanBeReadAtOnce) {
  Daemon daemon;
  const std::string path = Out("printf %s $(dwell dump 'client timed out')");
  const std::string lines = Out("dwell recover " + path);
  EXPECT_EQ(RecordsIn(lines, "dump").at(0)["reason"], "client timed out");
  EXPECT_THAT(RecordsIn(lines, "event"), SizeIs(RecordsIn(lines, "dump")[0]["count"].get<int>()));
  EXPECT_THAT(Out("dwell timeline -o - " + path), HasSubstr("recv_request"));
}

TEST_F(LiveCommands, TimedModeEndsAfterTheCommandIsKilled) {
  Daemon daemon;
  // The command's stdout is a full pipe, so it is still there to be killed after its request.
  ASSERT_EQ(mkfifo("full", 0600), 0);
  const int pipe = open("full", O_RDWR | O_NONBLOCK | O_CLOEXEC);
  while (write(pipe, "x", 1) == 1) {
  }
  Child command({"sh", "-c", "exec \"$0\" mode profile --for 500ms >full", "dwell"});
  ASSERT_TRUE(
      Eventually([] { return ReadText("dwell.jsonl").find("for 500") != std::string::npos; }));
  EXPECT_EQ(command.End(SIGKILL).code, 128 + SIGKILL);
  close(pipe);

  // The log shows it, so the daemon needed no further request to wake it.
  EXPECT_TRUE(
      Eventually([] { return ReadText("dwell.jsonl").find("ended") != std::string::npos; }));
  EXPECT_EQ(daemon.StatsJson()["mode"], "watch");
  EXPECT_EQ(daemon.StatsJson()["mode_ends_in_us"], nullptr);
}

TEST_F(LiveCommands, SetChangesThresholdsAndABadFileChangesNothing) {
  Daemon daemon;
  EXPECT_EQ(Dwell({"set", "--threshold", "1.5 s", "--profile-threshold", "0"}).code, 0);
  EXPECT_EQ(Dwell({"set", "--threshold", "7ms", "--resource", "3"}).code, 0);
  EXPECT_EQ(Dwell({"set", "--threshold", "1234ns", "--event", "enqueue"}).code, 0);
  nlohmann::json settings = daemon.StatsJson()["settings"];
  EXPECT_EQ(settings["threshold_us"], 1'500'000);
  EXPECT_EQ(settings["profile_threshold_us"], 0);
  EXPECT_EQ(settings["resources"]["3"]["threshold_us"], 7000);
  EXPECT_EQ(settings["events"]["enqueue"]["threshold_us"], 1.234);

  ExpectFailure(Dwell({"set", "--threshold", "1ms", "--event", "enqeue"}), 1, "enqeue");
  std::ofstream("dwell.toml") << "threshold = '20'\n";
  ExpectFailure(Dwell({"set", "--reload", "--threshold", "9ms"}), 1, "dwell.toml:1");
  EXPECT_EQ(daemon.StatsJson()["settings"], settings);

  std::ofstream("dwell.toml") << "threshold = '40ms'\nprofile_threshold = '1ms'\n";
  EXPECT_EQ(Dwell({"set", "--profile-threshold", "2ms", "--reload"}).code, 0);
  settings = daemon.StatsJson()["settings"];
  EXPECT_EQ(settings["threshold_us"], 40'000);
  EXPECT_EQ(settings["profile_threshold_us"], 2000);
}

TEST_F(LiveCommands, StatsShowsWhatWasSlowAndWhatIsStillRunning) {
  Daemon daemon("mq",
                "[[fault]]\nkind = 'sleep'\nat = 0\nbucket = 'alloc'\n"
                "[[resource]]\ndestinations = ['out']\nsource = {name = 'in', to = ['out']}\n"
                "[[fault]]\nkind = 'sleep'\nat = 0\nevery = '2s'\nduration = '1.9s'\nresource = 1");
  setenv("DWELL_SOCKET", "mq.sock", 1);
  std::string text;
  EXPECT_TRUE(Eventually([&] {
    text = Dwell({"stats"}).out;
    return Value(text, AllOf(ContainsRegex("1  enqueue [^\n]* overdue"),
                             ContainsRegex("Worst slow events.* 0  recv_request .*alloc")));
  })) << text;
  EXPECT_EQ(nlohmann::json::parse(Dwell({"stats", "--json", "--window"}).out)["period"], "window");
}

TEST_F(LiveCommands, SaysWhyADaemonCannotBeReached) {
  ExpectFailure(Dwell({"stats"}), 1, "no socket at dwell.sock");
  ExpectFailure(Dwell({"stats", "--socket", std::string(200, 'x')}), 1, "too long");
  Daemon daemon;
  ExpectFailure(Dwell({"stats", "--socket", "dwell.toml"}), 1, "is not a socket");
  ExpectFailure(Dwell({"top"}), 1, "needs a terminal");
  daemon.Freeze();
  ExpectFailure(Dwell({"stats", "--timeout", "50ms"}), 1, "may be stopped");
  ExpectFailure(Dwell({"mode", "off", "--timeout", "50ms"}), 1, "may still make the change");
  daemon.End(SIGKILL);
  ExpectFailure(Dwell({"mode", "off"}), 1, "has died");
}

TEST_F(LiveCommands, SaysWhoMayUseTheSocket) {
  Daemon daemon;
  ASSERT_EQ(chmod("dwell.sock", 0), 0);
  Words command = {"dwell", "stats"};
  if (geteuid() == 0) {
    // Root obeys a file's mode only without its capabilities.
    const Words drop = {"setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"};
    if (Child({drop[0], drop[1], drop[2], "test", "!", "-w", "dwell.sock"}).Wait().code != 0) {
      GTEST_SKIP() << "setpriv cannot drop root's capabilities here";
    }
    command.insert(command.begin(), drop.begin(), drop.end());
  }
  ExpectFailure(Child(command).Wait(), 1, "no permission to use dwell.sock; run as root or as");
}

TEST_F(LiveCommands, SurvivesAnotherProgramsSocket) {
  const int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_un address{AF_UNIX, "dwell.sock"};
  ASSERT_EQ(bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  ASSERT_EQ(listen(listener, 1), 0);
  const std::pair<std::string, std::string> cases[] = {
      {"220 \x1b[2J hello\n", "does not speak version 1"},
      {"{\"v\":1,\"ok\":true,\"mode\":7}\n", "does not speak version 1"},
      {"{\"v\":1,\"ok\":tr", "hung up"},
      {"{\"v\":2,\"ok\":false,\"error\":\"too \\u001b old\"}\n", "too \\u001b old"}};
  for (const auto& [reply, message] : cases) {
    Child command({"dwell", "stats", "--timeout=45s"});
    const int peer = accept(listener, nullptr, nullptr);
    EXPECT_EQ(send(peer, reply.data(), reply.size(), MSG_NOSIGNAL), std::ssize(reply));
    close(peer);
    const Finished finished = command.Wait();
    ExpectFailure(finished, 1, message);
    EXPECT_THAT(finished.err, Not(HasSubstr("\x1b")));
  }
  close(listener);
}

TEST_F(LiveCommands, BadUsageExitsWithTwo) {
  const std::pair<Words, std::string> cases[] = {
      {{"mode", "on"}, "off, watch or profile"},
      {{"mode", "profile", "--for", "30"}, "no unit"},
      {{"mode", "profile", "--for", "0"}, "above zero"},
      {{"mode", "off", "--resource", "256"}, "0 to 255"},
      {{"set"}, "nothing to set"},
      {{"set", "--reload", "--event", "a"}, "--threshold"},
      {{"set", "--threshold", "1ms", "--event", "a", "--resource", "0"}, "excludes"},
      {{"stats", "--prometheus", "--window"}, "excludes"},
      {{"top", "--interval", "0"}, "above zero"},
      {{"serve", "--listen", "9464"}, "127.0.0.1:9464"},
      {{"serve", "--socket", "a=x", "--socket", "a=y"}, "two daemons"}};
  for (const auto& [arguments, message] : cases) ExpectFailure(Dwell(arguments), 2, message);
}

}  // namespace
}  // namespace dwell::live
