// A daemon that embeds dwell, and also has a loop that the shim would recognise.

#include <dwell/dwell.h>
#include <poll.h>
#include <unistd.h>

int main() {
  if (!dwell::Start().ok()) return 1;
  for (int i = 0; i < 5; ++i) {
    poll(nullptr, 0, 1);
    const dwell::Event event(dwell::ProfileManager::Get(0), dwell::RegisterEvent("request"));
    if (i == 3) usleep(300'000);
  }
  dwell::Stop();
}
