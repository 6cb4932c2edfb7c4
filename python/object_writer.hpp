// Writes a document as the Python objects that its JSON stands for.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/result/document_writer.hpp"

namespace mcsim::v1::python {

class ObjectWriter final : public DocumentWriter {
 public:
  /// `record` is dict, or a class derived from it.
  explicit ObjectWriter(nanobind::object record) : record_(std::move(record)) {}
  nanobind::object take() { return std::move(root_); }

  using DocumentWriter::value;
  void value(std::string& x) override { add(text(x)); }
  void value(bool& x) override { add(nanobind::bool_(x)); }
  void value(std::uint64_t& x) override { add(nanobind::int_(x)); }

 private:
  static nanobind::object text(std::string_view bytes) {
    return nanobind::steal(PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "replace"));
  }

  void begin_group(Group group) override {
    nanobind::object made = group == Group::List ? nanobind::object(nanobind::list()) : record_();
    add(made);
    groups_.push_back(std::move(made));
  }
  void begin_entry(const Open& group) override {
    key_ = group.group == Group::List ? nanobind::object() : text(group.key);
  }
  void end_group(const Open& /*group*/) override { groups_.pop_back(); }
  void number(double x) override { add(nanobind::float_(x)); }
  void null() override { add(nanobind::none()); }

  void add(const nanobind::object& item) {
    if (groups_.empty()) {
      root_ = item;
    } else if (key_) {
      groups_.back()[key_] = item;
    } else {
      nanobind::borrow<nanobind::list>(groups_.back()).append(item);
    }
  }

  nanobind::object record_, root_;
  nanobind::object key_;  // It is null in a list.
  std::vector<nanobind::object> groups_;
};

}  // namespace mcsim::v1::python
