// What the shim adds to a process, and takes from it.

#include <csignal>

#include "tests/preload/under_run.h"
#include "tests/support/seccomp_filter.h"

namespace dwell::test {
namespace {

using Footprint = UnderRun;

TEST_F(Footprint, IsNoThreadDescriptorHandlerOrHeapAndAtMost32MiB) {
  const std::string alone = Act({"plain-daemon", "inventory"});
  const std::string watched = Act(Scene("inventory"));
  EXPECT_LE(std::stoi(watched) - std::stoi(alone), 32 << 10);
  EXPECT_EQ(watched.substr(watched.find('\n')), alone.substr(alone.find('\n')));
  EXPECT_THAT(Logged("slow"), SizeIs(1));
}

TEST_F(Footprint, IsNoSystemCallEvenForASlowTurnOrAtExit) {
  if (!HasSeccompFilters()) GTEST_SKIP() << "this kernel has no seccomp filters";
  EXPECT_EQ(Act(Scene("strict_filter")), "x");
  EXPECT_EQ(OnlySlow().value("verdict", ""), "blocked");
}

TEST_F(Footprint, IsUnder1KiBOfStack) {
  const int alone = std::stoi(Act({"plain-daemon", "fiber"}));
  EXPECT_LT(std::stoi(Act(Scene("fiber"))) - alone, 1024);
  EXPECT_THAT(Logged("slow"), SizeIs(1));
  EXPECT_LT(std::stoi(Act(Scene("fiber", {"--mode=profile"}))) - alone, 1024);
}

TEST_F(Footprint, ASignalHandlerMayWaitWriteAndExit) {
  EXPECT_EQ(Child(Scene("exit_in_handler")).Wait().code, SIGALRM);
  EXPECT_EQ(Logged("exit").at(0).at("status"), SIGALRM);
}

TEST_F(Footprint, AProgramThatEmbedsDwellLogsOnlyItsOwnEvents) {
  Out("dwell run --quiet --threshold=250ms --socket=dwell.sock embedding-daemon");
  EXPECT_EQ(OnlySlow().value("event", ""), "request");
  for (const Json& summary : Logged("summary")) EXPECT_EQ(summary.at("event"), "request");
  EXPECT_THAT(Logged("unmeasured"), IsEmpty());
}

}  // namespace
}  // namespace dwell::test
