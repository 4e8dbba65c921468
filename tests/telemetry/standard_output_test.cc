// `log.path = "/dev/stdout"`, where standard output cannot be opened by that name.

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

class StandardOutput : public FakeRun {
 protected:
  // Runs a daemon whose standard output is `ends[1]`, and reads `ends[0]`.
  void ExpectTheLogToCross(const int (&ends)[2]) {
    options.log.sink = nullptr;
    options.log.path = "/dev/stdout";
    InChild([&] {
      DropRoot();
      const int own = dup(STDOUT_FILENO);
      dup2(ends[1], STDOUT_FILENO);
      const int by_name = open("/dev/stdout", O_WRONLY);
      const absl::Status status = Start(options);
      Work(30ms);
      Stop();
      const int flags = fcntl(STDOUT_FILENO, F_GETFL);
      dup2(own, STDOUT_FILENO);
      EXPECT_EQ(by_name, -1);
      EXPECT_EQ(status, absl::OkStatus());
      EXPECT_EQ(flags & O_NONBLOCK, 0) << "the host's descriptor stays open, and as it was";
    });
    close(ends[1]);
    std::string log;
    char bytes[4096];
    for (ssize_t size = 0; (size = read(ends[0], bytes, sizeof bytes)) > 0;)
      log.append(bytes, size);
    close(ends[0]);
    EXPECT_EQ(RecordsIn(log, "header").size(), 1U);
    EXPECT_EQ(RecordsIn(log, "slow").size(), 1U);
    EXPECT_EQ(RecordsIn(log, "summary").size(), 1U);
  }
};

TEST_F(StandardOutput, MayBeASocket) {
  int ends[2];
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  ExpectTheLogToCross(ends);
}

TEST_F(StandardOutput, MayBeAnotherUsersPipe) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  // Only root can hand a pipe to another user. For the rest, one with no permissions is as closed.
  if (geteuid() != 0) fchmod(ends[1], 0);
  ExpectTheLogToCross(ends);
}

}  // namespace
}  // namespace dwell::test
