// An Archive writes or reads a stored file's payload: words, lists and records, as docs/checkpoints.md gives them.
// One function for each type both writes and reads it, so the two cannot drift apart.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/enum_names.hpp"
#include "base/sink.hpp"
#include "engine/stats/exact_sum.hpp"

namespace mcsim {

/// A type T is stored as a record once there is a `void stored_fields(Archive&, T&)` that calls field() for each part.
/// A field that is zero, empty or absent is left out, so a new field changes neither old files nor old hashes.
/// Keys and their order must never change.
class Archive {
 public:
  enum class Purpose { Write, Hash, Read };

  /// Makes an archive to write. For a hash, stored_fields() leaves out what decides no number.
  explicit Archive(Purpose purpose = Purpose::Write) : purpose_(purpose) {}
  /// Makes one that hands its text over as it grows. The caller hands over the rest.
  explicit Archive(TextSink sink) : purpose_(Purpose::Write), sink_(std::move(sink)) {}
  /// Makes an archive to read `text`, which must outlive it, from the file `path`. Reading throws InputError.
  Archive(std::string_view text, const std::string& path);
  /// Appends the next piece of a text that is being read, and gives false if there is none.
  using ReadMore = std::function<bool(std::string&)>;
  Archive(ReadMore read_more, const std::string& path) : Archive("", path) { read_more_ = std::move(read_more); }

  bool is_reading() const { return purpose_ == Purpose::Read; }
  bool is_hashing() const { return purpose_ == Purpose::Hash; }
  const std::string& text() const { return text_; }
  std::string take_text() { return std::move(text_); }
  const std::shared_ptr<const SourceFile>& file() const { return file_; }
  [[noreturn]] void refuse() const;

  template <class T>
  void field(std::string_view key, T& x) {
    const std::size_t start = handed_over_ + text_.size();
    if (mark(key, true)) {
      value(x);
      drop_if_blank(start, key);
    } else {
      x = T{};
    }
  }
  template <class T>
  void field(std::string_view key, std::optional<T>& x) {
    if (mark(key, x.has_value())) value(x ? *x : x.emplace());
  }
  /// An enumeration is stored by the name of its value. The first value counts as zero.
  template <NamedEnum Enum>
  void field(std::string_view key, Enum& x) {
    if (!mark(key, x != Enum{})) {
      x = Enum{};
    } else if (!is_reading()) {
      put(name_of(x));
    } else if (const std::optional<Enum> named = value_named<Enum>(take())) {
      x = *named;
    } else {
      refuse();
    }
  }

  /// Writes the key if it is wanted, or reads it if it comes next, and tells whether its value is to follow.
  bool has(std::string_view key, bool wanted) { return mark(key, wanted); }

  void value(std::string& x);
  void value(double& x);
  void value(Int128& x);
  void value(ExactSum& x);
  template <class T>
  void value(std::vector<T>& items) {
    if (is_reading()) items.clear();
    list(items.size(), [&](std::size_t i) { value(is_reading() ? items.emplace_back() : items[i]); });
  }
  /// Calls item(i) for each of so many items to write, or for each that is there to read.
  template <class Item>
  void list(std::size_t size, const Item& item) {
    require("[");
    for (std::size_t i = 0; !mark("]", i == size); ++i) {
      item(i);
      if (sink_) hand_over();
    }
  }
  template <class T>
  void value(T& x) {
    if constexpr (std::is_integral_v<T>) {
      Int128 wide = x;
      value(wide);
      if (is_reading()) x = static_cast<T>(wide);
    } else {
      require("{");
      stored_fields(*this, x);
      require("}");
    }
  }

 private:
  /// Writes the word if it is wanted, or reads it if it comes next, and tells whether it did.
  bool mark(std::string_view word, bool wanted);
  void require(std::string_view word);
  void put(std::string_view word);
  void hand_over();
  /// Makes the next word, or else so many bytes, ready to be read.
  void look_ahead(std::size_t bytes = 4096);
  std::string_view take();
  void drop_if_blank(std::size_t start, std::string_view key);

  Purpose purpose_;
  TextSink sink_;
  ReadMore read_more_;
  std::size_t handed_over_ = 0;
  std::string text_;
  std::string_view rest_;
  std::shared_ptr<const SourceFile> file_;
};

}  // namespace mcsim
