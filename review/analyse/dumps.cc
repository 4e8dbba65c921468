#include "review/analyse/dumps.h"

#include <filesystem>

#include "review/read/source.h"
#include "telemetry/format/text.h"

namespace dwell::review {

DumpFinder::DumpFinder(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    std::error_code ignored;
    folders_.insert(std::filesystem::is_directory(path, ignored)
                        ? path
                        : std::filesystem::path(path).parent_path().string());
  }
  for (const InputFile& log : FindInputs(paths).value_or(std::vector<InputFile>()))
    folders_.insert(std::filesystem::path(log.path).parent_path());
}

absl::StatusOr<Dump> DumpFinder::Read(std::string_view name) const {
  std::vector<std::filesystem::path> places;
  places.reserve(folders_.size() + 1);
  for (const std::string& folder : folders_)
    places.push_back(std::filesystem::path(folder) / format::BaseName(name));
  if (name.starts_with('/')) places.emplace_back(name);
  for (const std::filesystem::path& path : places) {
    if (std::error_code ignored;
        name.ends_with(format::kDumpExtension) && std::filesystem::is_regular_file(path, ignored))
      return Dump::Read(path);
  }
  return absl::NotFoundError("the dump " + format::Quoted(name) +
                             " is not beside the logs; newer ones may have replaced it");
}

}  // namespace dwell::review
