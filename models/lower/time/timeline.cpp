#include "models/lower/time/timeline.hpp"

#include <fmt/core.h>

#include <optional>
#include <string>

namespace mcsim {

void refuse_time_outside(const Model& model, double time, const Position& at, double start, double end) {
  const std::string fault = fmt::format("outside the path, which runs from {} to {}", start, end);
  const Time section = model.time.value_or(Time{});
  const std::optional<Expr>& bound = time < start ? section.start : section.end ? section.end : section.steps;
  if (!bound || bound->at.file == at.file || at.file == model.at.file) {
    throw InputError(at, fmt::format("the time {} is {}", time, fault));
  }
  std::string advice = "replace that entry, or drop it with null";
  for (const Output& output : model.outputs) {
    if (output.at.file != at.file || output.at.line > at.line) continue;
    const bool is_series = output.times && output.times->at.line == at.line;
    if (is_series)
      advice = fmt::format("replace the output '{0}', or drop it with 'outputs: {{{0}: null}}'", output.name);
  }
  throw InputError(bound->at, fmt::format("this leaves the used model's time {} {}", time, fault),
                   fmt::format("{} names that time. Set that model's parameter for its end in place of 'time', as in "
                               "'parameters: {{T: 100}}'; or {}",
                               to_string(at), advice));
}

}  // namespace mcsim
