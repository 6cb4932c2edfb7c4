// The file is a signature, a version, the length of a header, that header as a Python dict, and then the elements.
#include "models/read/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <istream>
#include <memory>
#include <string_view>
#include <utility>

#include "base/text.hpp"
#include "models/read/csv_layout.hpp"

namespace mcsim {
namespace {

class NpyFile {
 public:
  NpyFile(std::istream& in, const std::string& path)
      : in_(in), at_{std::make_shared<const SourceFile>(SourceFile{path, ""})} {
    constexpr std::uint64_t kLongestHeader = 1U << 16U;
    if (take(6) != "\x93NUMPY") refuse("this is no .npy file", "write it with numpy.save");
    const std::uint64_t length = take_whole(take(2)[0] == 1 ? 2 : 4);
    if (length > kLongestHeader) refuse("the file's header is damaged");
    header_ = take(length);
    read_type();
    read_shape();
    is_by_columns_ = field("'fortran_order':").starts_with("True");
  }

  /// Returns all the elements, by rows.
  DataRows read(std::size_t room) {
    if (rows_ > room / columns_)
      refuse(
          fmt::format("the file has {} by {} values; the limit for all files is {}", rows_, columns_, kMaxDataValues));
    const std::streamoff start = in_.tellg();
    const auto bytes = static_cast<std::size_t>(in_.seekg(0, std::ios::end).tellg() - start);
    if (bytes != rows_ * columns_ * size_) refuse("the file's length is not that of its one array");
    in_.seekg(start);
    DataRows all{std::vector<double>(rows_ * columns_), columns_, is_matrix_};
    for (std::size_t i = 0; i < all.values.size(); ++i) {
      all.values[is_by_columns_ ? i % rows_ * columns_ + i / rows_ : i] = take_element();
    }
    return all;
  }

  [[noreturn]] void refuse(std::string_view message, std::string_view hint = {}) const {
    throw InputError(at_, message, hint);
  }

 private:
  std::string take(std::size_t count) {
    std::string bytes(count, '\0');
    if (!in_.read(bytes.data(), static_cast<std::streamsize>(count)))
      refuse("the file is cut short, or is no .npy file");
    return bytes;
  }

  std::uint64_t take_whole(std::size_t size) {
    std::string bytes = take(size);
    if (!is_big_endian_) std::ranges::reverse(bytes);
    std::uint64_t whole = 0;
    for (const char byte : bytes) whole = whole << 8U | static_cast<unsigned char>(byte);
    return whole;
  }

  double take_element() {
    const std::uint64_t bits = take_whole(size_);
    if (kind_ == 'f')
      return size_ == 8 ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    const std::size_t unused = 64 - 8 * size_;
    return kind_ == 'i' ? static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused)
                        : static_cast<double>(bits);
  }

  std::string_view field(std::string_view key) const {
    const std::size_t at = header_.find(key);
    if (at == std::string::npos) refuse("the file's header is damaged");
    return trimmed(std::string_view(header_).substr(at + key.size()));
  }

  void read_type() {
    constexpr std::array<std::string_view, 11> kTypes = {"f8'", "f4'", "i8'", "i4'", "i2'", "i1'",
                                                         "u8'", "u4'", "u2'", "u1'", "b1'"};
    const std::string_view type = field("'descr':");
    if (type.size() < 5 || type[0] != '\'' || std::ranges::count(kTypes, type.substr(2, 3)) == 0) {
      refuse(fmt::format("the elements have the type {}, which is not read", excerpt(type.substr(0, type.find(',')))),
             "save array.astype(float)");
    }
    is_big_endian_ = type[1] == '>';
    kind_ = type[2];
    size_ = type[3] - '0';
  }

  void read_shape() {
    std::string_view text = field("'shape':");
    text = text.substr(0, text.find(')'));
    std::vector<std::size_t> shape;
    for (std::size_t at = 0; (at = text.find_first_not_of("(, L", at)) != text.npos;) {
      const auto [end, error] = std::from_chars(&text[at], text.data() + text.size(), shape.emplace_back());
      if (error != std::errc()) refuse("the file's header is damaged");
      at = end - text.data();
    }
    if (shape.empty() || shape.size() > 2) {
      refuse(fmt::format("the array has {} dimensions; a vector has 1 and a matrix 2", shape.size()));
    }
    is_matrix_ = shape.size() == 2;
    rows_ = shape[0];
    columns_ = is_matrix_ ? shape[1] : 1;
    if (rows_ == 0 || columns_ == 0) refuse("the array is empty");
  }

  std::istream& in_;
  Position at_;
  std::string header_;
  char kind_ = 'f';
  std::size_t size_ = 0, rows_ = 0, columns_ = 0;
  bool is_big_endian_ = false, is_by_columns_ = false, is_matrix_ = false;
};

}  // namespace

DataRows read_npy(std::istream& in, const std::string& path, const std::vector<Named>& columns,
                  const DataFormat& format, std::size_t values_before) {
  NpyFile file(in, path);
  const DataRows all = file.read(kMaxDataValues - values_before);
  std::vector<std::size_t> places;
  places.reserve(columns.size());
  for (const Named& column : columns) places.push_back(place_named(column, all.width));
  for (std::size_t place = 0; columns.empty() && place < all.width; ++place) places.push_back(place);
  const std::size_t rows = all.values.size() / all.width;
  if (rows > (kMaxDataValues - values_before) / places.size()) {
    file.refuse(fmt::format("these columns bring the values from files over the limit of {}", kMaxDataValues));
  }
  DataRows kept{{}, places.size(), all.is_matrix};
  kept.values.reserve(rows * places.size());
  for (std::size_t row = 0; row < rows; ++row) {
    bool is_whole = true;
    for (const std::size_t place : places) {
      const double value = all.values[row * all.width + place];
      // A code of -99.99 is another number in single precision.
      const bool is_gap = std::isnan(value) || std::ranges::any_of(format.gap_numbers, [&](double code) {
                            return value == code || value == static_cast<float>(code);
                          });
      if (is_gap ? !format.takes_gaps() : !std::isfinite(value)) {
        file.refuse(fmt::format("row {}, column {} holds {}", row, place, value),
                    is_gap ? "add 'missing: skip' to leave such rows out, or 'missing: 0' to fill them in" : "");
      }
      kept.values.push_back(is_gap ? format.gap_value.value_or(0) : value);
      is_whole = is_whole && (!is_gap || format.gap_value);
    }
    if (!is_whole) kept.values.resize(kept.values.size() - places.size());
  }
  if (kept.values.empty()) file.refuse("every row has a gap");
  return kept;
}

}  // namespace mcsim
