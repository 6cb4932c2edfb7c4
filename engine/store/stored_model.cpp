// The tables of models/read/keys.hpp say which members of a Model are stored and hashed, and under what names.
#include "engine/store/stored_model.hpp"

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/enum_names.hpp"
#include "base/hash.hpp"
#include "models/read/keys.hpp"

namespace mcsim {
namespace {

template <class T>
void store_member(Archive& archive, std::string_view key, T& member) {
  archive.field(key, member);
}

void store_member(Archive& archive, std::string_view key, Position& at) {
  std::vector<int> place;
  if (at.file) place = {at.line, at.column};
  archive.field(key, place);
  if (archive.is_reading() && place.size() == 2) at = {archive.file(), place[0], place[1]};
}

void store_member(Archive& archive, std::string_view key, std::shared_ptr<const std::vector<double>>& shared) {
  std::vector<double> values = shared ? *shared : std::vector<double>{};
  archive.field(key, values);
  if (archive.is_reading()) shared = std::make_shared<const std::vector<double>>(std::move(values));
}

/// What was learnt is stored with the run's state.
void store_member(Archive& /*archive*/, std::string_view /*key*/, std::shared_ptr<const Learnt>& /*learnt*/) {}

/// Spearman's is stored as a flag of its own, as it was when it was the only measure.
void store_member(Archive& archive, std::string_view key, Measure& measure) {
  bool is_spearman = measure == Measure::Spearman;
  Measure other = is_spearman ? Measure::Unsaid : measure;
  archive.field("spearman", is_spearman);
  archive.field(key, other);
  if (archive.is_reading()) measure = is_spearman ? Measure::Spearman : other;
}

/// Saying `constant` changes no number, so it keeps the hash.
void store_member(Archive& archive, std::string_view key, Table::Beyond& beyond) {
  if (!archive.is_hashing() || beyond != Table::Beyond::Constant) archive.field(key, beyond);
}

/// The first control is stored apart, as it was when an output had only one.
void store_member(Archive& archive, std::string_view key, std::vector<Control>& controls) {
  std::optional<Control> first = controls.empty() ? std::nullopt : std::optional(controls[0]);
  std::vector<Control> others(controls.begin() + (first ? 1 : 0), controls.end());
  archive.field(key, first);
  archive.field("other_controls", others);
  if (!archive.is_reading() || !first) return;
  controls = std::move(others);
  controls.insert(controls.begin(), std::move(*first));
}

/// The names are stored as lists, as they were when a sensitivity had nothing else.
void store_member(Archive& archive, std::string_view key, std::vector<Sensitivity>& sensitivities) {
  const bool are_plain =
      std::ranges::none_of(sensitivities, [](const Sensitivity& x) { return x.step || !x.name.empty(); });
  std::vector<std::vector<Named>> plain;
  std::vector<Sensitivity> whole = are_plain ? std::vector<Sensitivity>() : sensitivities;
  if (are_plain) std::ranges::transform(sensitivities, std::back_inserter(plain), &Sensitivity::of);
  archive.field(key, plain);
  archive.field("sensitivities_with_keys", whole);
  if (!archive.is_reading()) return;
  sensitivities = std::move(whole);
  for (std::vector<Named>& names : plain) sensitivities.push_back({std::move(names)});
}

template <class Record>
void store_members(Archive& archive, Record& record) {
  for_each_row<Record>([&]<class Row>(const Row& row) {
    if constexpr (Row::kHasMember) {
      KeyEffect effect = row.options.effect;
      if constexpr (std::is_same_v<Record, Numbers>) {
        // Beside data, the expression holds nothing but a position.
        if (record.data && row.name == "expr") effect = KeyEffect::Wording;
      }
      if (effect == KeyEffect::None || (effect == KeyEffect::Wording && archive.is_hashing())) return;
      store_member(archive, row.options.stored_as.empty() ? row.name : row.options.stored_as, record.*row.member);
    }
  });
}

}  // namespace

template <HasKeys Record>
void stored_fields(Archive& archive, Record& record) {
  store_members(archive, record);
}

/// An enumeration that is optional, or is in a list, is stored as a record of one field.
template <NamedEnum Enum>
void stored_fields(Archive& archive, Enum& value) {
  archive.field(std::is_same_v<Enum, Operator> ? "op" : "kind", value);
}

void stored_fields(Archive& archive, std::pair<Expr, Expr>& pair) {
  archive.field("first", pair.first);
  archive.field("second", pair.second);
}

void stored_fields(Archive& archive, Model& model) { store_members(archive, model); }

std::string model_hash(const Model& model, bool step_bias) {
  Archive archive(Archive::Purpose::Hash);
  Model copy = model;
  // Stream 1 had neither of these keys, which are set only to open its files.
  if (model.is_of_stream_1) copy.run.refine.reset();
  if (model.is_of_stream_1 && copy.time) copy.time->watch = Watch::Unsaid;
  archive.field("model", copy);
  archive.field("step_bias", step_bias);
  return hash_text(archive.text());
}

}  // namespace mcsim
