// Reads a mapping into a record, as the record's table in keys.hpp says. Bad input throws InputError.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/enum_names.hpp"
#include "models/read/keys.hpp"
#include "models/read/values.hpp"
#include "models/read/yaml_tree.hpp"

namespace mcsim {

template <HasKeys Record>
std::vector<KnownKey> known_keys() {
  std::vector<KnownKey> keys;
  for_each_row<Record>([&]<class Row>(const Row& row) {
    if (Row::kIsKey) keys.push_back({row.name, row.options.need});
  });
  return keys;
}

/// Checks that the mapping has the keys that the record needs and no others, but reads none of them.
template <HasKeys Record>
Fields fields_of(const YamlNode& node) {
  return {node, kKeys<Record>.what, known_keys<Record>()};
}

template <HasKeys Record>
Record to_record(const YamlNode& node);

/// Reads the value of one key by its type. `what` is the key as messages name it.
template <class T>
T to_value(const YamlNode& node, const std::string& what, const KeyOptions& options) {
  if constexpr (std::is_same_v<T, Expr>) {
    return to_expression(node);
  } else if constexpr (std::is_same_v<T, Statements>) {
    return to_statements(node, what);
  } else if constexpr (std::is_same_v<T, std::string>) {
    return to_text(node);
  } else if constexpr (std::is_same_v<T, Named>) {
    return to_name(node);
  } else if constexpr (std::is_same_v<T, bool>) {
    return options.words[0].empty() ? to_flag(node, what) : is_second_word(node, what, options.words);
  } else if constexpr (NamedEnum<T>) {
    return *value_named<T>(to_word(node, what, names_of<T>()));
  } else if constexpr (HasKeys<T>) {
    return to_record<T>(node);
  } else {
    static_assert(std::is_same_v<T, std::optional<typename T::value_type>>, "a key of this type is read by hand");
    return to_value<typename T::value_type>(node, what, options);
  }
}

/// Reads each key that is not read by hand. A member whose key is absent stays as it is. In `time` and
/// `run`, which merge key by key, a null drops what a used file gave.
template <HasKeys Record>
void read_keys(const Fields& fields, Record& record) {
  for_each_row<Record>([&]<class Row>(const Row& row) {
    if constexpr (Row::kReading == KeyReading::ByType) {
      using Member = std::remove_reference_t<decltype(record.*row.member)>;
      const YamlNode* node = fields.find(row.name);
      if (node && node->is_null && (std::is_same_v<Record, Time> || std::is_same_v<Record, RunSection>)) {
        record.*row.member = Member{};
      } else if (node) {
        record.*row.member = to_value<Member>(*node, std::string("'").append(row.name) + "'", row.options);
      }
    } else if constexpr (Row::kReading == KeyReading::Position) {
      if (const YamlNode* node = fields.find(row.name)) record.*row.member = node->at;
    }
  });
}

/// Checks the keys first, and returns them so that the caller can read the rest by hand.
template <HasKeys Record>
Fields read_keys(const YamlNode& node, Record& record) {
  const Fields fields = fields_of<Record>(node);
  read_keys(fields, record);
  return fields;
}

template <HasKeys Record>
Record to_record(const YamlNode& node) {
  Record record;
  if constexpr (requires { record.at; }) record.at = node.at;
  read_keys(node, record);
  return record;
}

}  // namespace mcsim
