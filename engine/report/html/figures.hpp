// The plots of one run. Each gives a <figure>, or nothing if there is nothing to draw.
#pragma once

#include <span>
#include <string>

#include "engine/result/result.hpp"

namespace mcsim::report {

std::string histogram_figure(const OutputResult& output, std::size_t column);
/// Bars, or a heat map for two axes.
std::string tally_figure(const TallyResult& tally);

std::string fan_figure(const Result& result, const OutputResult& output);
/// Of the scalar outputs name[0], name[1], ...
std::string vector_figure(const Result& result, const std::string& name, std::span<const OutputResult> elements);
/// Of a series, at its last time.
std::string convergence_figure(const Result& result, const OutputResult& output);
std::string level_figure(const std::string& label, const Details& details);

/// 99.5%
std::string percent(double p);

}  // namespace mcsim::report
