// Whatever a study can find, and the files that hold it. docs/results.md describes those files. The forms that people
// read are in engine/report: to_table() in text/text.hpp, and to_html() in html/html.hpp.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "base/sink.hpp"
#include "engine/result/result.hpp"
#include "engine/result/sobol_indices.hpp"
#include "engine/result/sweep_result.hpp"

namespace mcsim {

using Findings = std::variant<Result, SobolIndices, SweepResult>;

/// A parameter that takes a Findings, or any one of its alternatives, without a copy.
class FindingsView {
 public:
  FindingsView(const Result& run) : pointer_(&run) {}
  FindingsView(const SobolIndices& indices) : pointer_(&indices) {}
  FindingsView(const SweepResult& sweep) : pointer_(&sweep) {}
  FindingsView(const Findings& any) : FindingsView(std::visit([](const auto& x) { return FindingsView(x); }, any)) {}

  template <class Visit>
  auto visit(const Visit& visit) const {
    return std::visit([&](const auto* x) { return visit(*x); }, pointer_);
  }
  /// Returns null if it holds another alternative.
  template <class T>
  const T* as() const {
    return std::holds_alternative<const T*>(pointer_) ? std::get<const T*>(pointer_) : nullptr;
  }

 private:
  std::variant<const Result*, const SobolIndices*, const SweepResult*> pointer_;
};

std::string to_json(FindingsView findings);
std::string to_csv(FindingsView findings);
/// These give the same texts in pieces, since those of a sweep can be larger than the memory.
TextSource json_source(FindingsView findings);
TextSource csv_source(FindingsView findings);

/// Returns 32 hexadecimal digits that depend on the numbers and on what they are numbers of. They do not depend on any
/// wording, on the file's layout, or on how the run went.
std::string digest(FindingsView findings);

/// Reads a result file of any format up to kResultFormat. If its digest does not fit, the result gains a warning.
/// Throws InputError, which names `path` if there is one.
Findings read_findings(std::string_view text, const std::string& path = {});

/// Returns what every kind of result states: its name, status, paths, parameters, warnings and execution.
Result overview(FindingsView findings);

/// Calls `change` with the part of the findings that has their `warnings` and their `execution`.
template <class Change>
void change_header(Findings& findings, const Change& change) {
  if (auto* indices = std::get_if<SobolIndices>(&findings)) return change(indices->run);
  if (auto* sweep = std::get_if<SweepResult>(&findings)) return change(*sweep);
  change(std::get<Result>(findings));
}

}  // namespace mcsim
