#include "models/distributions/measures.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "rng/math.hpp"

namespace mcsim {
namespace {

constexpr CopulaPoint kBottom{0, 1, -kFarthestScore};
constexpr CopulaPoint kTop{1, 0, kFarthestScore};

double mass_between(const CopulaPoint& low, const CopulaPoint& high) {
  return high.p < 0.5 ? high.p - low.p : low.q - high.q;
}

/// Returns the chance that two draws fall on different sides of one of the points, which are in order.
double chance_untied(const std::vector<CopulaPoint>& points) {
  double chance = 0;
  CopulaPoint last = kBottom;
  for (const CopulaPoint& point : points) {
    chance += 2 * mass_between(last, point) * point.q;
    last = point;
  }
  return chance;
}

}  // namespace

MeasuredInput::MeasuredInput(const Marginal& marginal, Measure measure, const CopulaKind& kind)
    : measure_(measure), kind_(kind) {
  for (const double cut : marginal.cuts) steps_.push_back({CopulaPoint::at_normal_score({}, cut)});
  measure == Measure::Kendall ? find_ties(marginal) : find_rises(marginal);
}

void MeasuredInput::find_ties(const Marginal& marginal) {
  std::vector<CopulaPoint> points(steps_.size());
  std::ranges::transform(steps_, points.begin(), &Step::at);
  untied_ = chance_untied(points);
  spread_ = marginal.is_discrete || is_constant() ? std::sqrt(untied_) : 1;
}

void MeasuredInput::find_rises(const Marginal& marginal) {
  const std::size_t count = steps_.size();
  const auto low = [&](std::size_t k) { return k > 0 ? steps_[k - 1].at : kBottom; };
  const auto high = [&](std::size_t k) { return k < count ? steps_[k].at : kTop; };
  // A step at u adds rise^2 p q to the variance, and twice rise * rise' * p' * q for each step below it.
  double variance = 0;
  double far_variance = 0;
  double below = 0;
  for (std::size_t k = 0; k < count; ++k) {
    Step& step = steps_[k];
    step.rise = measure_ == Measure::Spearman ? mass_between(low(k), high(k + 1)) / 2
                                              : marginal.values[k + 1] - marginal.values[k];
    const double term = step.rise * step.at.q * (step.rise * step.at.p + 2 * below);
    below += step.rise * step.at.p;
    variance += term;
    if (std::abs(step.at.score) > kFarthestScore - 1) far_variance += term;
  }
  if (std::isfinite(variance) && far_variance <= 1e-3 * variance) spread_ = std::sqrt(variance);
}

/// Stands in for the steps in a double sum, which would take too long over thousands of them.
const std::vector<MeasuredInput::Step>& MeasuredInput::few_steps() {
  if (!few_steps_.empty()) return few_steps_;
  const auto add = [&](double z, double rise) { few_steps_.push_back({CopulaPoint::at_normal_score(kind_, z), rise}); };
  if (measure_ == Measure::Kendall) {
    // Neighbouring values are pooled. Draws that then tie were all but unrelated in the other input.
    double last = -kFarthestScore;
    for (std::size_t k = 0; k < steps_.size(); ++k) {
      const double z = steps_[k].at.score;
      const double next = k + 1 < steps_.size() ? steps_[k + 1].at.score : kFarthestScore;
      const double width = std::abs(z) < 5 ? 0.03 : 0.5;
      if (z - last >= width || next - z >= width) add(last = z, 0);
    }
    return few_steps_;
  }
  // The steps in each short run are replaced by two that have the same first four moments.
  for (auto first = steps_.begin(), end = first; first != steps_.end(); first = end) {
    end = std::find_if(first, steps_.end(), [&](const Step& step) { return step.at.score > first->at.score + 0.25; });
    const auto moment = [&](double centre, int power) {
      double sum = 0;
      for (auto step = first; step != end; ++step) {
        double term = step->rise;
        for (int i = 0; i < power; ++i) term *= step->at.score - centre;
        sum += term;
      }
      return sum;
    };
    const double rise = moment(0, 0);
    const double tail = std::max(std::min(first->at.p, first->at.q), std::min(end[-1].at.p, end[-1].at.q));
    if (!(rise * std::sqrt(tail) > 1e-4 * spread_)) continue;
    const double mean = moment(0, 1) / rise;
    const double variance = moment(mean, 2) / rise;
    if (variance < 1e-12) {
      add(mean, rise);
      continue;
    }
    const double shift = moment(mean, 3) / rise / variance / 2;
    const double reach = std::sqrt(variance + shift * shift);
    add(mean + shift - reach, rise * (1 + shift / reach) / 2);
    add(mean + shift + reach, rise * (1 - shift / reach) / 2);
  }
  return few_steps_;
}

/// Returns at least `count` coefficients of the input in the orthonormal Hermite polynomials, from the first degree on.
const std::vector<double>& MeasuredInput::hermite_terms(std::size_t count) {
  if (hermite_terms_.size() >= count) return hermite_terms_;
  hermite_terms_.assign(std::max(count, 2 * hermite_terms_.size()), 0);
  std::vector<double> before(steps_.size());
  std::vector<double> now(steps_.size());
  std::ranges::transform(steps_, now.begin(), [](const Step& step) {
    return step.rise * rng::exp(-step.at.score * step.at.score / 2) / std::sqrt(2 * std::numbers::pi);
  });
  for (std::size_t k = 0; k < hermite_terms_.size(); ++k) {
    const double root = std::sqrt(static_cast<double>(k));
    const double scale = 1 / std::sqrt(static_cast<double>(k + 1));
    double sum = 0;
    for (std::size_t i = 0; i < now.size(); ++i) {
      sum += now[i];
      before[i] = (steps_[i].at.score * now[i] - root * before[i]) * scale;
    }
    hermite_terms_[k] = sum * scale;
    std::swap(before, now);
  }
  return hermite_terms_;
}

/// At a parameter of 1, the steps at u <= v have the covariance u (1 - v).
double MeasuredInput::extreme_covariance(const MeasuredInput& other, bool is_opposed) const {
  std::vector<Step> theirs = other.steps_;
  if (is_opposed) {
    std::ranges::reverse(theirs);
    for (Step& step : theirs) step.at = step.at.mirrored();
  }
  double covariance = 0;
  double below[2] = {0, 0};
  for (std::size_t i = 0, j = 0; i < steps_.size() || j < theirs.size();) {
    const bool is_theirs = i == steps_.size() || (j < theirs.size() && theirs[j].at.score < steps_[i].at.score);
    const Step& step = is_theirs ? theirs[j++] : steps_[i++];
    covariance += step.rise * step.at.q * below[!is_theirs];
    below[is_theirs] += step.rise * step.at.p;
  }
  return is_opposed ? -covariance : covariance;
}

/// At a parameter of 1, two draws are concordant unless they tie in either input.
double MeasuredInput::extreme_concordance(const MeasuredInput& other, bool is_opposed) const {
  std::vector<CopulaPoint> points;
  points.reserve(steps_.size() + other.steps_.size());
  for (const Step& step : steps_) points.push_back(step.at);
  for (const Step& step : other.steps_) points.push_back(is_opposed ? step.at.mirrored() : step.at);
  std::ranges::sort(points, {}, &CopulaPoint::score);
  const double chance = untied_ + other.untied_ - chance_untied(points);
  return is_opposed ? -chance : chance;
}

/// The chance that two draws are concordant, less that they are discordant, is E[sum of C at the corners of a draw's
/// cell] - 1. With C = u v + excess, the terms in u v cancel, and the rest is summed by parts.
double MeasuredInput::concordance(MeasuredInput& other, const PairCopula& copula) {
  const std::vector<Step>& rows = few_steps();
  const std::vector<Step>& columns = other.few_steps();
  const auto point = [](const std::vector<Step>& steps, std::size_t k) {
    return k == 0 ? kBottom : k > steps.size() ? kTop : steps[k - 1].at;
  };
  std::vector<double> last(columns.size() + 2);
  std::vector<double> row(columns.size() + 2);
  double sum = 0;
  for (std::size_t i = 0; i <= rows.size(); ++i) {
    const double height = mass_between(point(rows, i), point(rows, i + 1));
    for (std::size_t j = 0; j <= columns.size(); ++j) {
      row[j + 1] = i < rows.size() && j < columns.size() ? copula.excess(rows[i].at, columns[j].at) : 0;
      const double independent = height * mass_between(point(columns, j), point(columns, j + 1));
      const double extra = row[j + 1] - row[j] - last[j + 1] + last[j];
      sum += (2 * independent + extra) * (row[j + 1] + row[j] + last[j + 1] + last[j]);
    }
    std::swap(last, row);
  }
  return sum;
}

double MeasuredInput::correlation_with(MeasuredInput& other, double parameter) {
  const bool is_kendall = measure_ == Measure::Kendall;
  const double size = std::abs(parameter);
  double sum = 0;
  if (size == 1) {
    sum = is_kendall ? extreme_concordance(other, parameter < 0) : extreme_covariance(other, parameter < 0);
  } else if (is_kendall) {
    sum = concordance(other, PairCopula(kind_, parameter));
  } else if (kind_.is_gaussian() && size < 0.995) {
    // By Mehler's formula, terms of the degree k have the correlation parameter^k.
    const auto count = static_cast<std::size_t>(1 - 20 / rng::log(std::max(size, 0.1)));
    const std::vector<double>& ours = hermite_terms(count);
    const std::vector<double>& theirs = other.hermite_terms(count);
    for (std::size_t k = count; k-- > 0;) sum = (sum + ours[k] * theirs[k]) * parameter;
  } else {
    const PairCopula copula(kind_, parameter);
    for (const Step& ours : few_steps()) {
      for (const Step& theirs : other.few_steps()) sum += ours.rise * theirs.rise * copula.excess(ours.at, theirs.at);
    }
  }
  return std::clamp(sum / spread_ / other.spread_, -1.0, 1.0);
}

double MeasuredInput::parameter_for(MeasuredInput& other, double target, double least) {
  const auto miss_at = [&](double parameter) { return correlation_with(other, parameter) - target; };
  if (miss_at(1) <= 1e-12) return 1;
  if (miss_at(least) >= -1e-12) return least;
  // This is the secant method, which falls back on bisection where it would leave the bracket or is slow.
  double low = least;
  double high = 1;
  double last = 0;
  double last_miss = -target;
  double parameter = std::max(target, least);
  for (int turn = 0; turn < 60 && high - low > 1e-12; ++turn) {
    const double miss = miss_at(parameter);
    if (std::abs(miss) <= 1e-10) break;
    (miss < 0 ? low : high) = parameter;
    const double secant = parameter - miss * (parameter - last) / (miss - last_miss);
    last = parameter;
    last_miss = miss;
    parameter = secant > low && secant < high && turn < 20 ? secant : (low + high) / 2;
  }
  return parameter;
}

}  // namespace mcsim
