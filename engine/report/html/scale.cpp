#include "engine/report/html/scale.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace mcsim::report {
namespace {

constexpr long double kMostTicks = 7;

/// The least of 1, 2 and 5 times a power of ten that is at least this.
long double round_step(long double least) {
  const long double power = std::pow(10.0L, std::floor(std::log10(least)));
  for (const int factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

/// 1e-7 for 1e-07, and 2e6 for 2e+06.
std::string tick_label(long double value, bool is_scientific) {
  std::string text = is_scientific ? fmt::format("{:.7e}", value) : fmt::format("{:.10g}", value);
  const std::size_t e = text.find('e');
  if (value == 0) return "0";
  if (e == std::string::npos) return text;
  const int exponent = std::stoi(text.substr(e + 1));
  text.erase(text.find_last_not_of('0', e - 1) + 1);
  if (text.ends_with('.')) text.pop_back();
  return fmt::format("{}e{}", text, exponent);
}

}  // namespace

Scale::Scale(std::string title, const std::vector<double>& values, Kind kind, Ends ends)
    : title_(std::move(title)), kind_(kind) {
  long double low = std::numeric_limits<long double>::infinity();
  long double high = -low;
  for (const double value : values) {
    if (!std::isfinite(value) || (is_log() && value <= 0)) continue;
    low = std::min<long double>(low, value);
    high = std::max<long double>(high, value);
  }
  if (is_log() && !(high > 3 * low)) kind_ = Kind::Linear;
  if (low <= high) {
    low_ = is_log() ? std::log10(low) : low;
    high_ = is_log() ? std::log10(high) : high;
  }
  if (low_ == high_) {
    const long double room = low_ == 0 ? 1 : std::abs(low_) / 10;
    low_ -= room;
    high_ += room;
  } else if (ends == Ends::Padded) {
    const long double room = (high_ - low_) / 20;
    if (is_log() || low_ != 0) low_ -= room;
    high_ += room;
  }
  is_log() ? add_log_ticks() : add_linear_ticks();
}

Scale::Kind Scale::kind_for(std::vector<double> values) {
  std::erase_if(values, [](double x) { return !std::isfinite(x); });
  std::ranges::sort(values);
  const bool is_crowded = values.size() > 2 && values[0] > 0 && values.back() / 100 >= values[0] &&
                          values[(values.size() - 1) / 2] <= values.back() / 10;
  return is_crowded ? Kind::Log : Kind::Linear;
}

Scale& Scale::whole() {
  std::erase_if(ticks_, [](const Tick& tick) { return tick.value != std::round(tick.value); });
  return *this;
}

Scale& Scale::ticks_at(const std::vector<double>& values) {
  constexpr std::size_t kLongestLabel = 5;  // Labels this short never need an offset.
  constexpr double kCharacterShare = 0.02;  // A character takes this much of an axis.
  if (values.size() > 2 * kMostTicks) return *this;
  std::vector<Tick> ticks;
  for (const double value : values) {
    Tick tick{value, tick_label(value, false)};
    if (tick.label.size() > kLongestLabel) return *this;
    if (!ticks.empty()) {
      const double characters =
          std::max(3.0, static_cast<double>(tick.label.size() + ticks.back().label.size()) / 2 + 1);
      if (share(value) - share(ticks.back().value) < characters * kCharacterShare) continue;
    }
    ticks.push_back(std::move(tick));
  }
  ticks_ = std::move(ticks);
  return *this;
}

double Scale::share(double value) const {
  if (is_log() && value <= 0) return 0;
  const long double place = is_log() ? std::log10(value) : value;
  return static_cast<double>(std::clamp((place - low_) / (high_ - low_), 0.0L, 1.0L));
}

void Scale::add_linear_ticks() {
  const long double step = round_step((high_ - low_) / kMostTicks);
  const long double first = std::ceil(low_ / step - 1e-9L) * step;
  // Ticks that differ only after many digits count from the first.
  const long double offset = std::abs(first) > 1e6 * step ? first : 0;
  if (offset != 0) title_ += fmt::format(" {} {:.16g}", offset > 0 ? "−" : "+", std::abs(offset));
  const long double size = std::max(std::abs(low_ - offset), std::abs(high_ - offset));
  for (int i = 0; i <= kMostTicks && i * step <= high_ - first + step * 1e-9L; ++i) {
    const long double shown = offset != 0 ? i * step : std::round(first / step + i) * step;
    ticks_.push_back({static_cast<double>(offset + shown), tick_label(shown, size >= 1e6 || size < 1e-3)});
  }
}

void Scale::add_log_ticks() {
  title_ += " (log scale)";
  const int step = static_cast<int>(std::max(1.0L, round_step((high_ - low_) / kMostTicks)));
  for (int power = static_cast<int>(std::floor(low_ / step)) * step; power <= high_ + 1e-9L; power += step) {
    for (const int factor : high_ - low_ < 2.2 ? std::vector{1, 2, 5} : std::vector{1}) {
      const long double value = factor * std::pow(10.0L, power);
      if (std::log10(value) < low_ - 1e-9L || std::log10(value) > high_ + 1e-9L) continue;
      ticks_.push_back({static_cast<double>(value), tick_label(value, power >= 5 || power < -3)});
    }
  }
}

}  // namespace mcsim::report
