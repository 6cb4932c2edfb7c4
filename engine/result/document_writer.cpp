#include "engine/result/document_writer.hpp"

#include <cmath>

#include "engine/result/fields.hpp"
#include "engine/result/json_tree.hpp"

namespace mcsim {

bool DocumentWriter::has(std::string_view key, bool is_present) {
  if (!is_present) return false;
  open_.back().key = key;
  ++open_.back().entries;
  begin_entry(open_.back());
  return true;
}

void DocumentWriter::open(Group group) {
  if (group == Group::Point) infinities_.emplace_back();
  open_.push_back({group});
  begin_group(group);
}

bool DocumentWriter::next(bool there_is_one) {
  return open_.back().group == Group::List ? has({}, there_is_one) : there_is_one;
}

void DocumentWriter::close() {
  if (open_.back().group == Group::Point) list_infinities();
  end_group(open_.back());
  open_.pop_back();
}

void DocumentWriter::value(double& x) {
  if (std::isfinite(x)) return number(x);
  if (std::isinf(x) && !infinities_.empty()) infinities_.back().emplace_back(place(), x > 0 ? "inf" : "-inf");
  null();
}

void DocumentWriter::write_file(FindingsView findings) {
  int format = kResultFormat;
  std::string hash = digest(findings);
  Execution execution = overview(findings).execution;
  group(Group::Record, [&] {
    field("format", format);
    field("stream", execution.stream);
    write_fields(*this, findings);
    list_infinities();
    field("digest", hash);
    field("execution", execution);
  });
}

/// JSON has no infinity, so each is written as null. This ends a point or a result with the places where they stand.
void DocumentWriter::list_infinities() {
  Infinities found = std::move(infinities_.back());
  infinities_.pop_back();
  if (!has("infinities", !found.empty())) return;
  by_name(found, &Infinities::value_type::first, [&](auto& entry) { value(entry.second); });
}

/// Returns the JSON pointer of the value that comes next, from the start of its point or else of the file.
std::string DocumentWriter::place() const {
  JsonTree::json_pointer pointer;
  for (const Open& level : open_) {
    if (level.group == Group::Point) pointer = JsonTree::json_pointer();
    pointer /= level.group == Group::List ? std::to_string(level.entries - 1) : std::string(level.key);
  }
  return pointer.to_string();
}

}  // namespace mcsim
