// An axis: its range, its ticks, and where a value lies on it.
#pragma once

#include <string>
#include <vector>

namespace mcsim::report {

struct Tick {
  double value = 0;
  std::string label;
};

class Scale {
 public:
  enum class Kind { Linear, Log };
  enum class Ends { Tight, Padded };

  /// It spans those of the values that it can show. A single value gets some room on both sides.
  Scale(std::string title, const std::vector<double>& values, Kind kind = Kind::Linear, Ends ends = Ends::Tight);

  /// Log if all values are positive, span a hundredfold, and would mostly crowd at the low end of a linear axis.
  static Kind kind_for(std::vector<double> values);

  /// For values that count things: no tick then lies between whole numbers.
  Scale& whole();
  /// Puts the ticks at these ascending values, if they are few and short, and leaves out any that would crowd.
  Scale& ticks_at(const std::vector<double>& values);

  bool is_log() const { return kind_ == Kind::Log; }
  /// From 0 to 1; a value beyond an end lies at that end. A NaN stays one.
  double share(double value) const;
  const std::vector<Tick>& ticks() const { return ticks_; }
  /// It says if the scale is logarithmic, or if the ticks count from an offset.
  const std::string& title() const { return title_; }

 private:
  void add_linear_ticks();
  void add_log_ticks();

  std::string title_;
  Kind kind_;
  long double low_ = 0, high_ = 1;  // A log scale holds logarithms. The wide type keeps differences finite.
  std::vector<Tick> ticks_;
};

}  // namespace mcsim::report
