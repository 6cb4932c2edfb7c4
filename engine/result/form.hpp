// A form is one way to write or read a result: as JSON, as CSV rows, or as packed bytes. The field tables in fields.cpp
// walk through a result and tell a form each key and value, so no form knows any field by name.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_names.hpp"
#include "engine/stats/estimate.hpp"

namespace mcsim {

/// Refuses a file that is being read. The caller of the reader adds the file's name.
inline void require_that(bool holds, std::string_view fault) {
  if (!holds) throw std::runtime_error(std::string(fault));
}

/// One row of the CSV file. A NaN is an empty cell.
struct CsvRow {
  std::string_view kind;
  Estimate estimate;
  std::string_view key;
  double numeric_key = kMissing;  ///< It stands in the column `key` if that has no text.
  std::array<double, 6> bounds = {kMissing, kMissing, kMissing, kMissing, kMissing, kMissing};
};

/// A form that writes never changes the values that it is given, so several threads may write one result at once.
class Form {
 public:
  enum class Purpose { Write, Digest, Read };
  /// A Point is the record of one point of a sweep, and a Matrix is a list of lists.
  enum class Group { Record, Point, List, Matrix };

  explicit Form(Purpose purpose = Purpose::Write) : purpose_(purpose) {}
  virtual ~Form() = default;
  bool is_reading() const { return purpose_ == Purpose::Read; }
  bool is_digest() const { return purpose_ == Purpose::Digest; }

  // A form overrides these steps. Where one takes a bool, a writer returns it, and a reader returns what the file says.

  /// Makes the value of this key the next one, if there is such a key.
  virtual bool has(std::string_view /*key*/, bool is_present) { return is_present; }
  /// Tells whether the next value is such a group.
  virtual bool comes(Group /*group*/, bool it_does) { return it_does; }
  virtual void open(Group /*group*/) {}
  /// Moves to the next entry of the open group, if there is one.
  virtual bool next(bool there_is_one) { return there_is_one; }
  /// Takes the key of that entry, in a record whose keys are users' names.
  virtual void name(std::string& /*key*/) {}
  virtual void close() {}
  virtual void value(double& /*x*/) {}
  virtual void value(std::uint64_t& /*x*/) {}
  virtual void value(std::string& /*x*/) {}
  virtual void value(bool& x) { as_count(x); }
  /// Tells whether a key is worth writing for this number. A key that is left out reads as a NaN.
  virtual bool keeps(double /*x*/) const { return true; }
  /// Gives the name and the time of the CSV rows that follow.
  virtual void subject(const std::string& /*name*/, double /*time*/) {}
  virtual void row(const CsvRow& /*row*/) {}

  // The tables are written with the members from here on.

  /// Counts the keys that field() and optional() have met.
  std::size_t keys_met() const { return keys_met_; }
  void key(std::string_view key) {
    if (!has(key, true)) throw std::runtime_error("the key '" + std::string(key) + "' is missing");
  }

  /// A field that every file has.
  template <class T>
  void field(std::string_view name, T& x) {
    key(name);
    value(x);
    ++keys_met_;
  }
  void field(std::string_view key, double& x) {
    if (!optional(key, x, keeps(x)) && is_reading()) x = kMissing;
  }
  /// A field that a file may lack, which then leaves `x` as it is. Returns whether it is there.
  template <class T>
  bool optional(std::string_view key, T& x, bool is_present) {
    if (!has(key, is_present)) return false;
    value(x);
    ++keys_met_;
    return true;
  }
  template <class T>
  bool optional(std::string_view key, std::optional<T>& x) {
    return optional(key, x, x.has_value());
  }
  template <class T>
  bool optional(std::string_view key, std::vector<T>& x) {
    return optional(key, x, !x.empty());
  }
  /// A field of words for people, which the digest leaves out.
  template <class T>
  void wording(std::string_view key, T& x) {
    if (!is_digest()) field(key, x);
  }

  template <class Visit>
  void group(Group kind, const Visit& visit) {
    open(kind);
    visit();
    close();
  }
  /// Returns the entry that is being written, or a new one to read into.
  template <class T>
  T& entry(std::vector<T>& list, std::size_t index) const {
    return is_reading() ? list.emplace_back() : list[index];
  }
  template <class T, class Visit>
  void list(std::vector<T>& items, const Visit& visit, Group kind = Group::List) {
    group(kind, [&] {
      for (std::size_t i = 0; next(i < items.size()); ++i) visit(entry(items, i));
    });
  }
  /// A list that a file holds as a record, with each entry under its own name.
  template <class T, class Name, class Visit>
  void by_name(std::vector<T>& items, const Name& name_in, const Visit& visit) {
    const auto named = [&](T& item) {
      name(std::invoke(name_in, item));
      visit(item);
    };
    list(items, named, Group::Record);
    ++keys_met_;
  }

  void value(int& x) { as_count(x); }
  /// An interval with neither end is written as one missing number.
  void value(std::array<double, 2>& interval) {
    if (!comes(Group::List, interval[0] == interval[0] || interval[1] == interval[1])) {
      double none = kMissing;
      value(none);
      if (is_reading()) interval = {none, none};
      return;
    }
    group(Group::List, [&] {
      for (double& end : interval) {
        require_that(next(true), "an interval lacks an end");
        value(end);
      }
    });
  }
  template <class T>
  void value(std::vector<T>& items) {
    list(items, [&](T& item) { value(item); });
  }
  template <class T>
  void value(std::optional<T>& x) {
    value(x ? *x : x.emplace());
  }
  template <NamedEnum Enum>
  void value(Enum& x) {
    std::string word(name_of(x));
    value(word);
    if (!is_reading()) return;
    const std::optional<Enum> named = value_named<Enum>(word);
    if (!named) throw std::runtime_error("'" + word + "' is unknown");
    x = *named;
  }
  /// Any other type is a record, whose table is a function `void fields(Form&, T&)`.
  template <class T>
  void value(T& x) {
    group(Group::Record, [&] { fields(*this, x); });
  }

 private:
  template <class T>
  void as_count(T& x) {
    auto count = static_cast<std::uint64_t>(x);
    value(count);
    if (is_reading()) x = static_cast<T>(count);
  }

  Purpose purpose_;
  std::size_t keys_met_ = 0;
};

}  // namespace mcsim
