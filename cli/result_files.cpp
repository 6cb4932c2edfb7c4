#include "cli/result_files.hpp"

#include <fmt/core.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/console.hpp"
#include "engine/report/html/html.hpp"

namespace mcsim::cli {
namespace {

void refuse_overwriting(std::string_view option, const std::string& path, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (is_same_file(path, input)) {
      throw InputError({}, fmt::format("{} '{}' would overwrite '{}', which this run reads", option, path, input));
    }
  }
}

std::unique_ptr<SampleFile> sample_file(const std::string& path, const std::vector<std::string>& results) {
  const std::u32string name = folded_case(path);
  if (!name.ends_with(U".npy") && !name.ends_with(U".csv")) {
    throw InputError({}, fmt::format("--samples '{}' must end in .csv or .npy", path));
  }
  check_writable(path);
  for (const std::string& result : results) {
    if (is_same_target(path, result)) throw InputError({}, fmt::format("--samples and -o both name '{}'", path));
  }
  return std::make_unique<SampleFile>(path,
                                      name.ends_with(U".npy") ? SampleFile::Format::Npy : SampleFile::Format::Csv);
}

}  // namespace

ResultFiles::ResultFiles(const std::vector<std::string>& paths, const std::optional<std::string>& samples,
                         const std::vector<std::string>& inputs) {
  for (const std::string& path : paths) {
    refuse_overwriting("-o", path, inputs);
    const std::u32string name = folded_case(path);
    const bool is_page = name.ends_with(U".html") || name.ends_with(U".htm");
    if (!is_page && !name.ends_with(U".json") && !name.ends_with(U".csv")) {
      throw InputError({}, fmt::format("-o '{}' must end in .html, .json or .csv", path),
                       path == "-" ? "--json prints the result file" : "");
    }
    check_writable(path);
    files_.push_back({path, is_page ? Format::Html : name.ends_with(U".json") ? Format::Json : Format::Csv});
  }
  if (!samples) return;
  refuse_overwriting("--samples", *samples, inputs);
  samples_ = sample_file(*samples, paths);
}

bool ResultFiles::write(FindingsView findings, const TextSource& json) const {
  bool all_written = true;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (const std::exception&) {
      report_exception();
      all_written = false;
    }
  };
  for (const File& file : files_) {
    attempt([&] {
      if (file.format == Format::Html) return write_file(file.path, to_html(findings));
      write_file(file.path, file.format == Format::Csv ? csv_source(findings) : json);
    });
  }
  if (samples_) attempt([&] { samples_->rethrow_fault(); });
  return all_written;
}

}  // namespace mcsim::cli
