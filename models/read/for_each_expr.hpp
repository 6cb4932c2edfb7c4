// Walks the expressions of a model, or of any part of one, by the tables of keys.
#pragma once

#include <memory>
#include <string>
#include <type_traits>

#include "models/read/keys.hpp"

namespace mcsim {

/// Calls visit(node) for each node of each expression, outer ones first. It may change a part that is not const.
template <class Part, class Visit>
void for_each_expr(Part& part, const Visit& visit) {
  using Plain = std::remove_const_t<Part>;
  if constexpr (std::is_same_v<Plain, Expr>) {
    visit(part);
    for_each_expr(part.args, visit);
  } else if constexpr (std::is_scalar_v<Plain> || std::is_same_v<Plain, std::string> ||
                       std::is_same_v<Plain, Position> || std::is_same_v<Plain, Data> ||
                       std::is_same_v<Plain, std::shared_ptr<const Learnt>>) {
    return;
  } else if constexpr (requires { part.has_value(); }) {
    if (part) for_each_expr(*part, visit);
  } else if constexpr (requires { part.begin(); }) {
    for (auto& item : part) for_each_expr(item, visit);
  } else if constexpr (std::is_same_v<Plain, KnownLevels::value_type>) {
    for_each_expr(part.first, visit);
    for_each_expr(part.second, visit);
  } else {
    static_assert(HasKeys<Plain>, "this struct needs a table in models/read/keys.hpp");
    for_each_row<Plain>([&]<class Row>(const Row& row) {
      if constexpr (Row::kHasMember) for_each_expr(part.*row.member, visit);
    });
  }
}

}  // namespace mcsim
