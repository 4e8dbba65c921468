// A daemon that knows nothing of dwell, and saves its messages in one turn of its loop, as
// Mosquitto does: five small stdio calls for each. It prints the microseconds that the save took.
//
//   dwell-bench-plain-save FILE

#include <poll.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <list>
#include <string>

#include "bench/measure.h"

namespace {

constexpr int kMessages = 400'000;

struct Message {
  std::uint64_t id;
  std::string source;
  std::string topic;
  std::string payload;
};

template <typename Bytes>
bool Write(const Bytes& bytes, std::FILE* file) {
  const std::size_t size = bytes.size() * sizeof bytes[0];
  return std::fwrite(bytes.data(), 1, size, file) == size;
}

bool Save(const std::list<Message>& messages, const char* path) {
  std::FILE* file = std::fopen(path, "wb");
  if (file == nullptr) return false;
  bool written = true;
  for (const Message& message : messages) {
    const std::array<std::uint64_t, 4> fields = {message.id, message.source.size(),
                                                 message.topic.size(), message.payload.size()};
    const std::array<std::uint64_t, 1> length = {sizeof fields + fields[1] + fields[2] + fields[3]};
    written = written && Write(length, file) && Write(fields, file) &&
              Write(message.source, file) && Write(message.topic, file) &&
              Write(message.payload, file);
  }
  return std::fclose(file) == 0 && written;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s FILE\n", argv[0]);
    return dwell::bench::kBadUsage;
  }
  std::list<Message> messages;
  for (std::uint64_t id = 0; id < kMessages; ++id) {
    messages.push_back(
        {id, "publisher", "site/sensors/" + std::to_string(id), std::string(64, 'x')});
  }
  constexpr int kTurns = 8;
  pollfd nothing{.fd = -1, .events = 0, .revents = 0};
  for (int turn = 0; turn < kTurns; ++turn) {
    poll(&nothing, 1, 1);
    if (turn != kTurns - 2) continue;
    bool saved = false;
    const double seconds = dwell::bench::Seconds([&] { saved = Save(messages, argv[1]); });
    if (!saved) {
      std::perror(argv[1]);
      return EXIT_FAILURE;
    }
    std::printf("%.0f\n", seconds * 1e6);
  }
}
