#ifndef DWELL_TELEMETRY_SYMBOLS_PLAIN_NAME_H_
#define DWELL_TELEMETRY_SYMBOLS_PLAIN_NAME_H_

#include <string>

namespace dwell::symbols {

// A symbol demangled, without its parameters and template arguments, which would fill a table:
// "std::vector<>::push_back".
std::string PlainName(const char* symbol);

}  // namespace dwell::symbols

#endif  // DWELL_TELEMETRY_SYMBOLS_PLAIN_NAME_H_
