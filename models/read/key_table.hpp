// The rows that the tables of keys.hpp are made of, and the walk over a table.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "models/syntax/model.hpp"
#include "models/syntax/run_bounds.hpp"

namespace mcsim {

class Draft;
struct YamlNode;

/// A mapping must have each of its Required keys, and exactly one of its OneOf keys.
enum class KeyNeed { Optional, Required, OneOf };

/// Says what a member can change in the result of given paths.
enum class KeyEffect {
  Numbers,  ///< It is stored with the model, and is part of the model's hash.
  Wording,  ///< It is stored, but not hashed.
  None,     ///< It is neither stored nor hashed.
};

struct KeyOptions {
  KeyNeed need = KeyNeed::Optional;
  std::string_view stored_as;  ///< This names the member in a stored file, if the key's name does not.
  KeyEffect effect = KeyEffect::Numbers;
  std::optional<WholeBounds> bounds;        ///< These are for a whole number under `run`. The lowering checks them.
  std::array<std::string_view, 2> words{};  ///< These stand in place of false and true.
  bool defines_names = false;               ///< Sections whose names expressions can refer to are read first.
  std::string_view each;                    ///< This is the help for each entry or item.
  std::string_view schema;                  ///< This JSON is merged into the schema that the member's type gives.
};

enum class KeyReading { ByType, ByHand, Position, NoKey };

template <KeyReading kHow, class Member>
struct KeyRow {
  static constexpr KeyReading kReading = kHow;
  static constexpr bool kIsKey = kHow == KeyReading::ByType || kHow == KeyReading::ByHand;
  static constexpr bool kHasMember = !std::is_null_pointer_v<Member>;

  std::string_view name;
  Member member;
  std::string_view help;
  KeyOptions options;
  void (*read_section)(const YamlNode&, Draft&) = nullptr;
};

namespace row {

/// A key that is read as its member's type says. read_keys.hpp has the types.
template <class Member>
constexpr auto key(std::string_view name, Member member, std::string_view help, KeyOptions options = {}) {
  return KeyRow<KeyReading::ByType, Member>{name, member, help, options};
}

/// A key that its record's reader reads by hand. Its member is nullptr if it only helps to fill other members.
template <class Member>
constexpr auto by_hand(std::string_view name, Member member, std::string_view help, KeyOptions options = {}) {
  return KeyRow<KeyReading::ByHand, Member>{name, member, help, options};
}

/// A key at the top of a scenario that has a function to read it.
template <class Member>
constexpr auto section(std::string_view name, Member member, void (*read)(const YamlNode&, Draft&),
                       std::string_view help, KeyOptions options = {}) {
  return KeyRow<KeyReading::ByHand, Member>{name, member, help, options, read};
}

/// A member that no key of its own sets.
template <class Member>
constexpr auto part(std::string_view stored_as, Member member, KeyEffect effect = KeyEffect::Numbers) {
  return KeyRow<KeyReading::NoKey, Member>{stored_as, member, {}, {.effect = effect}};
}

/// The member that says where the record was written.
template <class Record>
constexpr auto position(Position Record::*member) {
  return part("at", member, KeyEffect::Wording);
}

/// A member that says where the value of the key `name` was written, for later messages.
template <class Record>
constexpr auto position_of(std::string_view name, Position Record::*member) {
  return KeyRow<KeyReading::Position, Position Record::*>{name, member, {}, {.effect = KeyEffect::None}};
}

}  // namespace row

template <class... Rows>
struct KeyTable {
  constexpr explicit KeyTable(std::string_view what, Rows... rows) : what(what), rows(rows...) {}
  std::string_view what;  ///< Messages call the record this, as in "'x' is not a key of an event".
  std::tuple<Rows...> rows;
};

template <class Record>
inline constexpr auto kKeys = nullptr;

template <class Record>
concept HasKeys = !std::is_null_pointer_v<decltype(kKeys<Record>)>;

template <class Record>
concept ExtendsNamed = std::is_base_of_v<Named, Record> && !std::is_same_v<Named, Record>;

namespace row {

template <std::size_t>
struct Anything {
  template <class T>
  operator T() const;
};

/// A struct has n members, its base included, if braces can give it n values but not one more.
template <class Record, std::size_t... kEach>
constexpr bool has_members(std::index_sequence<kEach...>) {
  constexpr bool kTakesThem = requires { Record{Anything<kEach>{}...}; };
  constexpr bool kTakesMore = requires { Record{Anything<kEach>{}..., {}}; };
  return kTakesThem && !kTakesMore;
}

template <class Row, class Other>
constexpr bool share_a_member(const Row& one, const Other& other) {
  if constexpr (Row::kHasMember && std::is_same_v<decltype(one.member), decltype(other.member)>) {
    return one.member == other.member;
  }
  return false;
}

template <class Record, class... Rows>
constexpr bool list_each_member_once(const Rows&... rows) {
  const auto is_repeated = [&](const auto& one) { return (0 + ... + share_a_member(one, rows)) > 1; };
  constexpr std::size_t kListed = (std::size_t{ExtendsNamed<Record>} + ... + Rows::kHasMember);
  return has_members<Record>(std::make_index_sequence<kListed>{}) && !(is_repeated(rows) || ...);
}

template <class Record>
constexpr bool is_complete() {
  return std::apply([](const auto&... rows) { return list_each_member_once<Record>(rows...); }, kKeys<Record>.rows);
}

}  // namespace row

/// Calls `visit` with each row of a record's table in turn, starting with those of Named if that is its base.
template <HasKeys Record, class Visit>
void for_each_row(const Visit& visit) {
  static_assert(row::is_complete<Record>(), "each member needs exactly one row in its table in models/read/keys.hpp");
  if constexpr (ExtendsNamed<Record>) for_each_row<Named>(visit);
  std::apply([&](const auto&... rows) { (visit(rows), ...); }, kKeys<Record>.rows);
}

}  // namespace mcsim
