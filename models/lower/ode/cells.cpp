#include "models/lower/ode/cells.hpp"

#include <memory>

namespace mcsim {

using ir::Value;

namespace {

std::size_t literal_place(Value index) { return static_cast<std::size_t>(index.operand().number); }

}  // namespace

Cells::Cells(ir::Builder& builder, int size, bool is_written_out) : builder_(&builder), size_(size) {
  // An array that is made in setup would be shared by the paths.
  if (!is_written_out) builder.in_path(builder.program().init, [&] { array_ = builder.array(size); });
  for (int i = 0; is_written_out && i < size; ++i) variables_.push_back(builder.variable());
}

Value Cells::operator[](Value index) const {
  return array_ ? builder_->load(*array_, index) : builder_->get(variables_[literal_place(index)]);
}

void Cells::set(Value index, Value value) const {
  array_ ? builder_->store(*array_, index, value) : builder_->set(variables_[literal_place(index)], value);
}

void Cells::for_each(const std::function<void(Value)>& body) const {
  if (array_) return builder_->loop(size_, [&](Value i, ir::Label) { body(i); });
  for (int i = 0; i < size_; ++i) body(i);
}

void Cells::fill(const std::function<Value(Value)>& value) const {
  for_each([&](Value i) { set(i, value(i)); });
}

Value Cells::greatest(const std::function<Value(Value)>& value) const {
  const ir::Variable most = builder_->started_at(0);
  for_each([&](Value i) {
    const Value own = value(i);
    builder_->set(most, max(builder_->get(most), own));
  });
  return builder_->get(most);
}

IndexRows::IndexRows(ir::Builder& builder, const std::vector<std::vector<int>>& rows, bool is_written_out) {
  std::vector<std::vector<double>> numbers;
  for (const std::vector<int>& row : rows) {
    starts_.push_back(starts_.back() + static_cast<int>(row.size()));
    if (is_written_out) entries_.insert(entries_.end(), row.begin(), row.end());
    if (!is_written_out) numbers.emplace_back(row.begin(), row.end());
  }
  if (!is_written_out) tables_.emplace(builder, numbers);
}

void IndexRows::for_each(Value row, const std::function<void(Value, Value)>& body) const {
  if (tables_) return tables_->for_each(row, body);
  const std::size_t own = literal_place(row);
  for (int place = starts_[own]; place < starts_[own + 1]; ++place) body(entries_[place], place);
}

Value entry_at(ir::Builder& builder, const std::vector<double>& list, Value index) {
  if (index.is_literal()) return list[literal_place(index)];
  return builder.load(builder.data(std::make_shared<const std::vector<double>>(list)), index);
}

}  // namespace mcsim
