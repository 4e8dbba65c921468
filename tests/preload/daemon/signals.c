// Scenes about what the launcher must not come between.

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"

// Prints its pid, and then a line for each signal. SIGRTMAX, which is delivered last, ends it.
static void ListSignals(int catches_stop) {
  const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGCONT, SIGRTMIN, SIGRTMAX};
  sigset_t awaited;
  sigemptyset(&awaited);
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; ++i) sigaddset(&awaited, numbers[i]);
  if (catches_stop) sigaddset(&awaited, SIGTSTP);
  sigprocmask(SIG_BLOCK, &awaited, NULL);
  printf("%d\n", getpid());
  alarm(100);
  for (siginfo_t info = {0}; info.si_signo != SIGRTMAX;) {
    if (sigwaitinfo(&awaited, &info) < 0 || info.si_signo == SIGRTMAX) continue;
    printf(info.si_code == SI_QUEUE ? "%d=%d\n" : "%d\n", info.si_signo, info.si_value.sival_int);
    if (info.si_signo == SIGTSTP) raise(SIGSTOP);
  }
}

SCENE(list_signals) { ListSignals(0); }

SCENE(list_signals_and_stop_itself) { ListSignals(1); }

SCENE(list_signals_in_own_group) {
  setpgid(0, 0);
  ListSignals(0);
}

SCENE(inheritance) {
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  for (int number = 1; number <= SIGSYS; ++number) {
    struct sigaction action;
    sigaction(number, NULL, &action);
    printf("%d%d ", action.sa_handler == SIG_IGN, sigismember(&blocked, number));
  }
  for (int fd = 0; fd < 64; ++fd) printf("%d", fcntl(fd, F_GETFD) >= 0);
  printf("\nchildren: %d\n", waitpid(-1, NULL, WNOHANG));
}
