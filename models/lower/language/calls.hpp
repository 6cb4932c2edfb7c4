// Lowers a call: of the user's function or table, of a distribution, of a path function or of a built-in function.
#pragma once

#include "models/lower/language/context.hpp"

namespace mcsim {

Tensor lower_call(const Expr& call, const Context& context);

/// Lowers the call's arguments. None of the results is lazy.
std::vector<Tensor> lower_arguments(const Expr& call, const Context& context);

/// Throws InputError unless the call has from `least` to `most` arguments, all positional.
void require_arguments(const Expr& call, std::size_t least, std::size_t most);

/// The user's own functions and tables hide the built-in ones.
bool is_builtin_call(const Expr& expr, std::string_view name, const Context& context);
bool is_distribution_call(const Expr& expr, const Context& context);
bool is_path_function_call(const Expr& expr, const Context& context);

/// Shows a distribution call's value, and its arguments, to whoever replays the path.
void trace_draw(const Expr& call, const Context& context, ir::Value value, const std::vector<Tensor>& arguments);

std::vector<std::string> builtin_function_names();
std::vector<std::string> builtin_value_names();

}  // namespace mcsim
