// A sweep's points as columns of numbers.
#pragma once

#include "engine/report/html/chart.hpp"
#include "engine/result/sweep_result.hpp"

namespace mcsim::report {

struct SweepAxis {
  std::string name;
  Values at;                       ///< Each point has one. A value that is no finite number has its place in `texts`.
  Values levels;                   ///< These are the distinct values, ascending.
  std::vector<std::string> texts;  ///< It is empty if all values are finite numbers.

  std::string text(double value) const;
  std::size_t level_of(std::size_t point) const;
  /// It also spans `more`.
  Scale scale(const Values& more = {}, Scale::Ends ends = Scale::Ends::Padded) const;
};

struct SweepQuantity {
  struct Value {
    double mean = kMissing, error = kMissing;
    std::array<double, 2> ci{kMissing, kMissing};
  };
  /// Returns the label, or only its statistic where the whole would not fit beside a plot.
  std::string axis_title() const;

  std::string label;
  std::vector<Value> values;  ///< Each point has one.
};

struct SweepData {
  explicit SweepData(const SweepResult& result);

  bool has_failed(std::size_t point) const { return sweep.points.entries().at(point).has_failed; }
  /// Returns a text such as "K = 90, xi = 0.1"
  std::string place(std::size_t point) const;
  std::string tip(const SweepQuantity& quantity, std::size_t point) const;

  const SweepResult& sweep;
  std::vector<SweepAxis> axes;
  /// These are the first few of the outputs' means (of a series, at its last time), derived values, and tails.
  std::vector<SweepQuantity> quantities;
  bool has_more_quantities = false;
};

}  // namespace mcsim::report
