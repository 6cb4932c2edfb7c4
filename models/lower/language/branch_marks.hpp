// Marks the places where a model branches at random, so that an estimate can allow for a side that no path took. The
// marks are origins of the program, which copying and optimising keep.
#pragma once

#include <functional>
#include <vector>

#include "models/ir/builder.hpp"

namespace mcsim {

void mark_branch(ir::Builder& builder, const Position& at);

bool is_branch_mark(const ir::Origin& origin);

/// Gives an origin for the operations that make a comparison which the user wrote.
int origin_of_comparison(ir::Builder& builder);
/// Tells whether a statement is such a comparison, by < or one of its kin, that may differ between paths.
bool is_users_ordering(const ir::Program& program, const ir::Statement& s);

/// A Share adds a propensity to its last operand, in a network that sums them all before it draws its wait.
enum class ChoicePart { Other, Share };

/// Emits one of the operations by which a network picks its next reaction, and marks it.
ir::Value reaction_choice(ir::Builder& builder, const std::function<ir::Value()>& emit,
                          ChoicePart part = ChoicePart::Other);

bool is_reaction_choice(const ir::Origin& origin, ChoicePart part);
bool picks_reactions(const ir::Program& program);

/// Tells, for each origin, whether it lies at a marked place.
std::vector<bool> marked_origins(const ir::Program& program);

}  // namespace mcsim
