#include "engine/report/text/sample_file.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <charconv>

#include "base/text.hpp"
#include "engine/result/csv.hpp"

namespace mcsim {
namespace {

static_assert(std::endian::native == std::endian::little, "the .npy header says so");

constexpr std::size_t kBufferBytes = 1 << 20;

template <class T>
void append_bytes(std::string& bytes, T value) {
  bytes.append(std::bit_cast<std::array<char, sizeof(T)>>(value).data(), sizeof(T));
}

template <class T>
void append_digits(std::string& text, T value) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

std::string python_string(std::string_view text) {
  std::string literal = "'";
  for (const char c : valid_utf8(text)) {
    const bool is_special = c == '\'' || c == '\\' || static_cast<unsigned char>(c) < ' ';
    literal += is_special ? fmt::format("\\x{:02x}", static_cast<int>(c)) : std::string(1, c);
  }
  return literal + "'";
}

/// Version 3.0 of NumPy's format, whose header is UTF-8. Its length does not depend on the rows, which come last.
std::string npy_header(const std::vector<std::string>& names, std::uint64_t rows) {
  constexpr std::size_t kPreamble = 12;
  constexpr std::size_t kAlignment = 64;
  std::string fields;
  for (const std::string& name : names) {
    fields += fmt::format("({}, '{}'), ", python_string(name), fields.empty() ? "<u8" : "<f8");
  }
  std::string text = fmt::format("{{'descr': [{}], 'fortran_order': False, 'shape': ({:20},)}}", fields, rows);
  text.append(kAlignment - 1 - (kPreamble + text.size()) % kAlignment, ' ').append("\n");
  std::string header("\x93NUMPY\x03\x00", 8);
  append_bytes(header, static_cast<std::uint32_t>(text.size()));
  return header + text;
}

}  // namespace

template <class Action>
void SampleFile::attempt(const Action& action) {
  try {
    if (!fault_) action();
  } catch (const WriteError&) {
    fault_ = std::current_exception();
    file_.reset();
  }
}

std::string SampleFile::header() const {
  if (format_ == Format::Npy) return npy_header(names_, rows_);
  std::string line;
  for (const std::string& name : names_) line += (line.empty() ? "" : ",") + csv_text(name);
  return line + "\n";
}

void SampleFile::begin(const std::vector<std::string>& names) {
  names_ = names;
  names_.insert(names_.begin(), "path");
  rows_ = 0;
  buffer_ = header();
  attempt([&] { file_.emplace(path_); });
}

void SampleFile::add(std::uint64_t path, std::span<const double> values) {
  if (fault_) return;
  ++rows_;
  if (format_ == Format::Npy) {
    append_bytes(buffer_, path);
    for (const double x : values) append_bytes(buffer_, x);
  } else {
    append_digits(buffer_, path);
    for (const double x : values) {
      buffer_ += ',';
      if (x == x) append_digits(buffer_, x);
    }
    buffer_ += '\n';
  }
  if (buffer_.size() < kBufferBytes) return;
  attempt([&] { file_->append(buffer_); });
  buffer_.clear();
}

void SampleFile::finish() {
  attempt([&] {
    file_->append(buffer_);
    if (format_ == Format::Npy) file_->rewrite_start(header());
    file_->commit();
  });
}

void SampleFile::rethrow_fault() const {
  if (fault_) std::rethrow_exception(fault_);
}

}  // namespace mcsim
