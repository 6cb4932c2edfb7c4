#pragma once

#include <span>
#include <string>

namespace mcsim {

/// A few lines of ASCII that show y against x, with points joined. Empty if there are under three finite points, or y
/// does not vary.
std::string text_plot(const std::string& title, std::span<const double> x, std::span<const double> y);

}  // namespace mcsim
