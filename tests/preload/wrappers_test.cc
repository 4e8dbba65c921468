// A wrapped call is the plain call, and the engine hears the truth about it.

#include <map>
#include <set>
#include <sstream>

#include "tests/preload/under_run.h"

namespace dwell::test {
namespace {

class Wrappers : public UnderRun {
 protected:
  static Words Preloading(const std::string& libraries, const Words& command) {
    return Joined({"env", "LD_PRELOAD=" + libraries}, command);
  }
  static Words Traced(const char* scene) {
    return Preloading(DWELL_TRACING_SHIM_PATH, {"plain-daemon", scene});
  }

  static std::set<std::string> Lines(const std::string& text) {
    std::set<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) lines.insert(line);
    return lines;
  }

  // "ADDRESS NAME@VERSION" for each function.
  static std::string Exports(const std::string& library) {
    return "nm -D --defined-only " + library + " | awk '$2 ~ /[TWi]/ { print $1, $3 }'";
  }
  static std::set<std::string> Names(const std::string& library) {
    return Lines(Out(Exports(library) + " | sed 's/.* //; s/@.*//'"));
  }

  static void ExpectToRunOnGlibc234(const std::string& library) {
    const std::set<std::string> needed =
        Lines(Out("readelf -V " + library + " | sed -n 's/.*Name: GLIBC_\\(.*\\)  Flags.*/\\1/p'"));
    EXPECT_THAT(needed,
                AllOf(Not(IsEmpty()), Each(MatchesRegex(R"(2\.([12]?[0-9]|3[0-4])(\..*)?)"))));
  }

  static void ExpectToNeedOnlyLibc(const std::string& library) {
    EXPECT_EQ(Out("readelf -d " + library + " | grep NEEDED | grep -v ld-linux | sed 's/.*: //'"),
              "[libc.so.6]\n");
    EXPECT_THAT(Out("readelf -d " + library), HasSubstr("NOW"));
  }

  static constexpr const char* kLibc = "$(cc -print-file-name=libc.so.6)";
};

TEST_F(Wrappers, EachExportedOneKeepsArgumentsResultAndErrno) {
  const std::set<std::string> exported = Names(DWELL_FULL_SHIM_PATH);
  const auto passed = [](const std::string& libraries, const Words& command) {
    return Lines(Act(Preloading(libraries, command)));
  };
  EXPECT_THAT(passed(DWELL_SPY_PATH, {"every-wrapper", "plain"}), ContainerEq(exported));
  EXPECT_THAT(passed(DWELL_SPY_PATH,
                     {"dwell", "run", "--quiet", "--wrap=lock,alloc", "every-wrapper", "wrapped"}),
              ContainerEq(exported));
  EXPECT_THAT(passed(DWELL_TRACING_SHIM_PATH ":" DWELL_SPY_PATH, {"every-wrapper", "wrapped"}),
              ContainerEq(exported));
}

TEST_F(Wrappers, HaveOnlyNamesOfLibcAndLeaveTheAllocatorToTheFullShim) {
  std::set<std::string> libc = Names(kLibc);
  libc.insert("epoll_pwait2");
  for (const std::string& name : Names(DWELL_FULL_SHIM_PATH))
    EXPECT_TRUE(libc.contains(name)) << name;
  EXPECT_THAT(Names(DWELL_SHIM_PATH), AllOf(Contains("epoll_wait"), Not(Contains("malloc"))));
  EXPECT_EQ(Out("nm -D --defined-only " DWELL_FULL_SHIM_PATH " | awk '$2 != \"T\" && $2 != \"A\"'"),
            "");
}

TEST_F(Wrappers, ForwardToTheVersionThatTheProgramAskedFor) {
  const std::string alone = Act({"plain-daemon", "versions"});
  EXPECT_THAT(alone, StartsWith("11\n"));
  EXPECT_EQ(Act(Scene("versions")), alone);
  EXPECT_EQ(Act(Traced("versions")), alone);
}

TEST_F(Wrappers, HaveEveryVersionOfAFunctionWhoseVersionsDiffer) {
  std::map<std::string, std::set<std::string>> addresses;
  std::map<std::string, std::set<std::string>> versions;
  std::istringstream libc(Out(Exports(kLibc)));
  for (std::string address, symbol; libc >> address >> symbol;) {
    const std::string name = symbol.substr(0, symbol.find('@'));
    addresses[name].insert(address);
    versions[name].insert(symbol);
  }
  const std::set<std::string> ours =
      Lines(Out(Exports(DWELL_FULL_SHIM_PATH) + " | cut -d ' ' -f 2"));
  for (const std::string& name : Names(DWELL_FULL_SHIM_PATH)) {
    if (addresses[name].size() <= 1) versions[name] = {name};
    for (const std::string& symbol : versions[name]) EXPECT_TRUE(ours.contains(symbol)) << symbol;
  }
}

TEST_F(Wrappers, ImportNothingThatAllocatesMakesASystemCallOrRunsAtExit) {
  ExpectToNeedOnlyLibc(DWELL_TRACING_SHIM_PATH);
  ExpectToRunOnGlibc234(DWELL_TRACING_SHIM_PATH);
  EXPECT_THAT(Lines(Out("nm -D --undefined-only " DWELL_TRACING_SHIM_PATH
                        " | awk '$1 == \"U\" { sub(/@.*/, \"\"); print $2 }'")),
              IsSubsetOf({"__cmsg_nxthdr", "__errno_location", "__stack_chk_fail",
                          "__stack_chk_guard", "dlsym", "dlvsym", "fileno_unlocked",
                          "gnu_get_libc_version", "memcpy", "memset", "strverscmp"}));
}

TEST_F(Wrappers, TheShimImportsNothingNewerThanGlibc234) {
  for (const char* shim : {DWELL_SHIM_PATH, DWELL_FULL_SHIM_PATH}) ExpectToRunOnGlibc234(shim);
}

TEST_F(Wrappers, TheShimNeedsOnlyLibc) {
  for (const char* shim : {DWELL_SHIM_PATH, DWELL_FULL_SHIM_PATH}) ExpectToNeedOnlyLibc(shim);
}

TEST_F(Wrappers, WorkBeforeTheShimsConstructor) {
  EXPECT_EQ(Act(Scene("early", {"--wrap=lock,alloc"})), "early\n");
  EXPECT_EQ(Act(Traced("early")), "early\n");
}

TEST_F(Wrappers, LearnADescriptorsKindFromTheCallThatMadeIt) {
  EXPECT_THAT(Act(Traced("trace_descriptors")),
              EndsWith(" forget 3-4294967295\n"
                       " 3=socket 4=socket 5=pipe 6=pipe 7=epoll\n"
                       " 8=socket 8=pipe 20=epoll\n"
                       "send()recv() forget 8\n"
                       "file_io(alloc[]) 9=file forget 9file_io(alloc[])file_io()\n"));
}

TEST_F(Wrappers, ReportChildrenAndIgnoreTheDescriptorsOfAVforksChild) {
  EXPECT_EQ(Act(Traced("trace_children")),
            "fork() spawned PID ended PID:768\n"
            "fork() spawned PID ended PID:9\n"
            " spawned PID ended PID:256 30=unknown\n");
}

}  // namespace
}  // namespace dwell::test
