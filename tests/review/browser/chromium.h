// Headless Chromium, spoken to in the DevTools protocol over a pipe.

#ifndef DWELL_TESTS_REVIEW_BROWSER_CHROMIUM_H_
#define DWELL_TESTS_REVIEW_BROWSER_CHROMIUM_H_

#include <string>

#include "tests/support/logs.h"

namespace dwell::test {

class Chromium {
 public:
  // It starts at the first use, and ends with the test program.
  static Chromium& Shared();

  // Returns the result, and throws on an error. `session` is that of a tab, if the method is for
  // one. An error that a page reports meanwhile fails the test.
  Json Call(const std::string& session, const std::string& method, const Json& parameters);
  // The same, for a method that loads a page. It returns once that has loaded.
  void Load(const std::string& session, const std::string& method, const Json& parameters);

 private:
  Chromium();
  ~Chromium();

  Json Receive();

  const TempFolder home_;
  int pid_ = 0;
  int socket_ = -1;
  int last_call_ = 0;
  bool has_loaded_ = false;
  std::string received_;
};

}  // namespace dwell::test

#endif  // DWELL_TESTS_REVIEW_BROWSER_CHROMIUM_H_
