#pragma once

#include "models/lower/language/context.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

/// Lowers the statements of a step or an event. A `stop` marks the path as stopped and leaves the loop `on_stop`.
void lower_statements(const Statements& body, const Context& context, ir::Label on_stop);

/// `arguments` are in the function's order.
Tensor lower_function_body(const Function& function, const std::vector<Binding>& arguments, const Context& context);

}  // namespace mcsim
