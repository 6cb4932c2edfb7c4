#include "models/lower/reactions/sparse_rows.hpp"

#include <algorithm>
#include <memory>
#include <utility>

namespace mcsim {

using ir::Value;

ir::ArrayId padded_data(ir::Builder& builder, std::vector<double> values) {
  values.push_back(0);
  return builder.data(std::make_shared<const std::vector<double>>(std::move(values)));
}

SparseRows::SparseRows(ir::Builder& builder, const std::vector<std::vector<double>>& rows) : builder_(&builder) {
  std::vector<double> starts{0};
  std::vector<double> entries;
  for (const std::vector<double>& row : rows) {
    entries.insert(entries.end(), row.begin(), row.end());
    starts.push_back(static_cast<double>(entries.size()));
  }
  entries.push_back(0);  // An array must not be empty.
  size_ = static_cast<int>(entries.size());
  bound_ = static_cast<int>(std::ranges::max(entries)) + 1;
  starts_ = builder.data(std::make_shared<const std::vector<double>>(std::move(starts)));
  entries_ = builder.data(std::make_shared<const std::vector<double>>(std::move(entries)));
}

void SparseRows::for_each(Value row, const std::function<void(Value, Value)>& body) const {
  const Value first = safe_index(builder_->load(starts_, row), size_);
  const Value last = safe_index(builder_->load(starts_, whole_add(row, 1)), size_);
  builder_->loop(whole_subtract(last, first), [&](Value turn, ir::Label) {
    // As a checked index, the entry lets the optimiser make tables of all that follows from it.
    const Value place = whole_add(first, turn);
    body(safe_index(builder_->load(entries_, place), bound_), place);
  });
}

}  // namespace mcsim
