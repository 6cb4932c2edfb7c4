// The field tables that a form can start from. Each walks through the keys of a record that the form has opened.
#pragma once

#include <cstdint>
#include <string_view>

#include "engine/result/findings.hpp"
#include "engine/result/form.hpp"

namespace mcsim {

/// A sweep as its file shows it, which starts with figures that are worked out from the points.
struct SweepFile {
  SweepResult& sweep;
  Result top;
  std::uint64_t failed_points = 0;
};

void fields(Form& form, Result& x);
void fields(Form& form, SobolIndices& x);
void fields(Form& form, SweepFile& x);
void fields(Form& form, SweptPoint& x);
/// These are a point's fields apart from its estimates.
void head_fields(Form& form, SweptPoint& x);
void fields(Form& form, Execution& x);
/// Walks through the value of a parameter, which is a number, nested lists, or a record with a hash.
void parameter_value(Form& form, ParameterValue& x);

/// Reads one entry of the `points` of a result file. Throws std::exception if it is damaged.
void read_point(std::string_view entry, SweptPoint& point);

/// Shows all but the execution to a form that writes.
void write_fields(Form& form, FindingsView findings);

}  // namespace mcsim
