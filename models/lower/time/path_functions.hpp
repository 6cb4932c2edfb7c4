// Functions of the path so far. Each call gets an observer: variables that init and step keep up to date.
#pragma once

#include "models/lower/language/context.hpp"

namespace mcsim {

struct Observer;

/// Observers are listed in the order in which an expression reaches them, so that lowering it again, for a series,
/// finds the same ones.
struct ObserverList {
  std::vector<std::shared_ptr<Observer>> observers;
};

const std::vector<std::string>& path_function_names();

/// At the start, or at a fixed end, t is the same for all paths. This clock hides that, since a path function reads t
/// at other times too and must not take it for a constant.
std::shared_ptr<const Clock> never_constant(ir::Builder& builder, const std::shared_ptr<const Clock>& plain);

/// Makes a Binding::recompute. It is empty unless path functions are allowed here and the value is fixed along a path.
std::function<Tensor()> recomputation(const Expr& expr, const Context& context);

Tensor lower_path_function(const Expr& call, const Context& context);

}  // namespace mcsim
