// A result as a web page with plots. docs/reports.md describes it.
#pragma once

#include <string>
#include <string_view>

namespace mcsim {

/// One self-contained page, from the JSON text of a run, a sweep or an importance result. Throws InputError.
std::string to_html(std::string_view result_file);

/// The same as one element, for a notebook's cell. Its styles apply to nothing outside it.
std::string to_html_fragment(std::string_view result_file);

}  // namespace mcsim
