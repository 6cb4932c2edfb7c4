// A result as a web page with plots. docs/reports.md describes it.
#pragma once

#include <string>

#include "engine/result/findings.hpp"

namespace mcsim {

/// Returns one self-contained page.
std::string to_html(FindingsView findings);

/// Returns the same as one element, for a notebook's cell. Its styles apply to nothing outside it.
std::string to_html_fragment(FindingsView findings);

}  // namespace mcsim
