#include "cli/run/program.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <gelf.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "absl/strings/str_split.h"
#include "cli/run/signal_relay.h"
#include "cli/run/witness.h"
#include "telemetry/format/text.h"
#include "telemetry/outside/runtime.h"

namespace dwell::cli {
namespace {

constexpr int kCannotExecute = 126;  // As in a shell.

// False for a script, whose interpreter is what gets loaded.
bool IsStatic(const std::string& path) {
  elf_version(EV_CURRENT);
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  Elf* elf = elf_begin(fd, ELF_C_READ, nullptr);
  std::size_t segments = 0;
  bool is_static = elf_kind(elf) == ELF_K_ELF && elf_getphdrnum(elf, &segments) == 0;
  GElf_Phdr segment{};
  for (int i = 0; is_static && gelf_getphdr(elf, i, &segment) != nullptr; ++i)
    is_static = segment.p_type != PT_INTERP;
  elf_end(elf);
  close(fd);
  return is_static;
}

absl::StatusOr<std::string> CheckPreloadable(const std::string& path) {
  struct stat status {};
  stat(path.c_str(), &status);
  const char* obstacle = nullptr;
  if ((status.st_mode & (S_ISUID | S_ISGID)) != 0) {
    obstacle = "is setuid or setgid, so the loader ignores LD_PRELOAD; run a copy without that bit";
  } else if (geteuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0) {
    obstacle = "has file capabilities, so the loader ignores LD_PRELOAD; run a copy without them";
  } else if (IsStatic(path) && WhyLoopIsUnseen(path) == outside::kWhyGoIsUnseen) {
    obstacle = "is written in Go and statically linked, so dwell run cannot see it";
  } else if (IsStatic(path)) {
    obstacle =
        "is statically linked, so nothing can be preloaded into it; link it dynamically, or embed "
        "dwell";
  }
  if (obstacle == nullptr) return path;
  return absl::FailedPreconditionError(fmt::format("{} {}", format::Printable(path), obstacle));
}

std::vector<char*> ToArgv(std::vector<std::string>& arguments) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  return argv;
}

void Prepend(const char* variable, const std::string& item) {
  const char* others = std::getenv(variable);
  setenv(variable, (others != nullptr ? item + ":" + others : item).c_str(), 1);
}

void ReleaseInheritedDescriptors(bool keep_stderr) {
  std::vector<int> inherited;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", error)) {
    const int fd = std::stoi(entry.path().filename());
    if (fcntl(fd, F_GETFD) == 0 && !(keep_stderr && fd == STDERR_FILENO)) inherited.push_back(fd);
  }
  // The standard three stay taken, so that nothing is printed into a file that is opened later.
  const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const int fd : inherited) {
    if (fd > STDERR_FILENO || dup2(null, fd) < 0) close(fd);
  }
  close(null);
}

[[noreturn]] void Execute(const std::string& file, const std::vector<char*>& argv) {
  execvp(file.c_str(), argv.data());
  fmt::print(stderr, "dwell: cannot run {}: {}\n", format::Printable(file), std::strerror(errno));
  _exit(kCannotExecute);
}

}  // namespace

absl::StatusOr<std::string> FindPreloadableProgram(const std::string& name) {
  const char* search = std::getenv("PATH");
  std::vector<std::string> folders =
      absl::StrSplit(search != nullptr ? search : "/bin:/usr/bin", ':');
  if (name.find('/') != std::string::npos) folders = {""};
  for (const std::string& folder : folders) {
    const std::string path = std::filesystem::path(folder) / name;
    std::error_code error;
    if (std::filesystem::is_regular_file(path, error) && access(path.c_str(), X_OK) == 0)
      return CheckPreloadable(path);
  }
  return absl::NotFoundError(format::Quoted(name) + " is not a program that can be found and run");
}

std::string_view WhyLoopIsUnseen(const std::string& file) {
  const int fd = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  Elf* elf = elf_begin(fd, ELF_C_READ, nullptr);
  const std::string_view why = outside::HasGoSections(elf)   ? outside::kWhyGoIsUnseen
                               : outside::NeedsLiburing(elf) ? outside::kWhyUringIsUnseen
                                                             : "";
  elf_end(elf);
  close(fd);
  return why;
}

absl::StatusOr<std::string> FindOwnFile(const char* name) {
  std::string path = std::filesystem::weakly_canonical(
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / DWELL_SHIM_FOLDER / name);
  if (access(path.c_str(), R_OK) == 0) return path;
  return absl::NotFoundError(fmt::format("cannot read {}, which is part of dwell: {}",
                                         format::Printable(path), std::strerror(errno)));
}

absl::Status PreloadShim(bool full) {
  const absl::StatusOr<std::string> found =
      FindOwnFile(full ? "libdwell_shim_full.so" : "libdwell_shim.so");
  if (!found.ok()) return found.status();
  const std::string& shim = *found;
  if (shim.find_first_of(" :") != std::string::npos) {
    return absl::FailedPreconditionError(
        fmt::format("LD_PRELOAD cannot name {}; move dwell to a path with no space or colon",
                    format::Printable(shim)));
  }
  // First, since a wrapper goes on to the definitions that come after it.
  Prepend("LD_PRELOAD", shim);
  // GCC's ASan refuses to start unless it is the first library, for fear of losing calls to one
  // before it. The shim passes every call on.
  Prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
  return absl::OkStatus();
}

absl::StatusOr<EndedProgram> RunToItsEnd(const std::string& file,
                                         std::vector<std::string> arguments, bool keep_stderr,
                                         const std::function<void(pid_t)>& on_start) {
  const absl::StatusOr<std::string> witness_file = FindOwnFile("signal-witness");
  if (!witness_file.ok()) return witness_file.status();
  std::vector<char*> argv = ToArgv(arguments);

  sigset_t all;
  sigset_t inherited;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &inherited);
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);  // If it is ignored, there is no status.
  // The program waits at this gate until there is a witness to the signals that it gets.
  int gate[2];
  const pid_t child = pipe2(gate, O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0)
    return absl::UnavailableError(fmt::format("cannot fork: {}", std::strerror(errno)));
  if (child == 0) {
    close(gate[1]);
    if (char byte = 0; read(gate[0], &byte, 1) < 0) _exit(kCannotExecute);
    std::signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &inherited, nullptr);
    Execute(file, argv);
  }
  on_start(child);
  Witness witness(*witness_file, child, argv);
  ReleaseInheritedDescriptors(keep_stderr);
  close(gate[0]);
  close(gate[1]);
  return EndedProgram{child, SignalRelay(child, witness).RunUntilProgramEnds()};
}

void Become(const std::string& file, std::vector<std::string> arguments) {
  Execute(file, ToArgv(arguments));
}

void EndLike(int status) {
  if (WIFSIGNALED(status)) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(WTERMSIG(status), SIG_DFL);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
    std::raise(WTERMSIG(status));
  }
  std::exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

}  // namespace dwell::cli
