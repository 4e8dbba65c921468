#include <dwell/dwell.h>
#include <unistd.h>

#include <iostream>

const dwell::EventType kRequest = dwell::RegisterEvent("request");
const dwell::Bucket kAlloc = dwell::RegisterBucket("alloc");

void Allocate(int message) {
  dwell::Cost cost(kAlloc);
  if (message == 700'000) usleep(30'000);  // One in a million.
}

int main() {
  if (absl::Status status = dwell::Start(); !status.ok()) std::cerr << status << '\n';
  dwell::ProfileManager& profile = dwell::ProfileManager::Get(0);
  for (int message = 1; message <= 1'000'000; ++message) {
    dwell::Event event(profile, kRequest);
    Allocate(message);
  }
  dwell::Stop();
}
