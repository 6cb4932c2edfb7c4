// The outcome of one check.
#pragma once

#include <limits>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "models/lower/lower.hpp"
#include "validation/statistics.hpp"

namespace mcsim::validation {

inline constexpr double kNoNumber = std::numeric_limits<double>::quiet_NaN();

/// From the least telling to the most. Weak: it passed, but would have passed with a gross fault too.
enum class Verdict { Skipped, Weak, Passed, Failed };

struct Check {
  std::string kind;     ///< "expect", "same draws", "own draws", "other seeds", "steps" or "cpu = gpu"
  std::string subject;  ///< such as "call: mean"
  Verdict verdict = Verdict::Skipped;
  double observed = kNoNumber;    ///< by the engine
  double expected = kNoNumber;    ///< by the file or the reference
  double detectable = kNoNumber;  ///< the smallest bias that would have been caught
  std::string note;
};

using Checks = std::vector<Check>;

bool any_failed(const Checks& checks);

/// An estimate beside what it should be.
struct Comparison {
  double observed = 0, expected = 0;
  Margins margins;       ///< of observed
  double tolerance = 0;  ///< a bias that is allowed
  double scale = 0;      ///< margins over half of this make the check weak
};

/// The size of a bias that would be gross: the sd, or for a rare event the whole effect.
double gross_bias(const Summary& values);

/// For a derivative: its size, or the spread of each path's if that is greater.
double gross_slope_bias(const Summary& slopes, double expected);

inline std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

/// "x" for "x[2]".
std::string base_name(const OutputLayout& output);
/// Which part of that a column is, such as "x[2] at t = 0.5"; empty if it is all of it.
std::string part_name(const OutputLayout& output, int column);

/// Gathers the comparisons of each subject, such as the times of a series, into one check that shows the worst.
class CheckList {
 public:
  explicit CheckList(std::string kind) : kind_(std::move(kind)) {}

  void add(const std::string& subject, const std::string& part, const Comparison& comparison);
  void add_unjudged(const std::string& subject, Verdict verdict, const std::string& reason);
  Checks finish() const;

 private:
  struct Entry {
    Check worst;
    double strain = -1;  ///< the gap over what is allowed
    std::map<Verdict, int> counts;
  };
  void add(Check check, double strain);

  std::string kind_;
  std::vector<Entry> entries_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace mcsim::validation
