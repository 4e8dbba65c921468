// What `dwell run` and its observer say to each other, over a socket that keeps message boundaries.
// It is the observer's standard input. The observer reads its settings from the variables.
//
//   observer   a Greeting
//   launcher   kStarted. With --exec it then becomes the program, which closes the socket.
//   launcher   kEnded
//   observer   closes the socket, once the log has all that is known

#ifndef DWELL_TELEMETRY_OUTSIDE_LAUNCHER_PROTOCOL_H_
#define DWELL_TELEMETRY_OUTSIDE_LAUNCHER_PROTOCOL_H_

namespace dwell::outside {

// As the observer's argument, it lets it use stderr for as long as the launcher is there.
inline constexpr char kMayWarnArgument[] = "--may-warn";

struct Greeting {
  char address[96];     // The value for ObserverAddress::kVariable; empty if it could not start.
  char warnings[2048];  // Lines for the user.
};

struct LauncherMessage {
  enum Kind : int { kStarted, kEnded };

  Kind kind;
  int pid;
  int wait_status;
};

}  // namespace dwell::outside

#endif  // DWELL_TELEMETRY_OUTSIDE_LAUNCHER_PROTOCOL_H_
