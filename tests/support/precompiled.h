// The libraries' headers that most tests include. A build compiles them once.

#ifndef DWELL_TESTS_SUPPORT_PRECOMPILED_H_
#define DWELL_TESTS_SUPPORT_PRECOMPILED_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <future>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "absl/status/statusor.h"

#endif  // DWELL_TESTS_SUPPORT_PRECOMPILED_H_
