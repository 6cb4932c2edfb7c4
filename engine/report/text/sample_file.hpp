// Each path's outputs and inputs, streamed to a CSV file or a NumPy structured array.
#pragma once

#include <exception>
#include <optional>
#include <string>

#include "base/files.hpp"
#include "engine/result/sample_sink.hpp"

namespace mcsim {

/// The file takes its name at finish(). A fault in writing does not end the run: it is kept for rethrow_fault().
class SampleFile final : public SampleSink {
 public:
  enum class Format { Csv, Npy };
  SampleFile(std::string path, Format format) : path_(std::move(path)), format_(format) {}

  void begin(const std::vector<std::string>& names) override;
  void add(std::uint64_t path, std::span<const double> values) override;
  void finish() override;

  /// Throws WriteError if the file could not be written.
  void rethrow_fault() const;

 private:
  template <class Action>
  void attempt(const Action& action);
  std::string header() const;

  std::string path_;
  Format format_;
  std::vector<std::string> names_;
  std::optional<StreamedFile> file_;
  std::string buffer_;
  std::uint64_t rows_ = 0;
  std::exception_ptr fault_;
};

}  // namespace mcsim
