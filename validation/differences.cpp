#include "validation/differences.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <deque>
#include <limits>
#include <sstream>

#include "validation/reference/resolver.hpp"

namespace mcsim::validation {
namespace {

constexpr double kUnsettled = std::numeric_limits<double>::infinity();

/// A point of the stencil.
struct Corner {
  std::vector<ParameterValue> moved;
  double weight = 1;
};

/// Each of `corners`, with that element moved down and up.
std::vector<Corner> split(const std::vector<Corner>& corners, const Named& element, const LoweredModel& lowered,
                          double share) {
  std::string words = element.name, name;
  std::ranges::replace_if(
      words, [](char c) { return c == '[' || c == ']' || c == ','; }, ' ');
  std::istringstream stream(words);
  stream >> name;
  const ParameterValue* parameter = reference::find_entry(lowered.parameters, name);
  std::size_t place = 0, rank = 0;
  for (std::size_t index = 0; parameter && rank < parameter->shape.size() && stream >> index; ++rank) {
    place = place * parameter->shape[rank] + index;
  }
  if (!parameter || rank != parameter->shape.size() || place >= parameter->values.size()) {
    throw InputError(element.at, fmt::format("the reference simulator takes sensitivities to one number of a "
                                             "parameter, and '{}' is none",
                                             element.name));
  }
  const double value = parameter->values[place], step = share * (value == 0 ? 1 : std::abs(value));
  std::vector<Corner> halves;
  for (const Corner& corner : corners) {
    for (const double sign : {-1, 1}) {
      Corner& half = halves.emplace_back(corner);
      if (!reference::find_entry(half.moved, name)) half.moved.push_back(*parameter);
      std::ranges::find(half.moved, name, &ParameterValue::name)->values[place] += sign * step;
      half.weight *= sign / (2 * step);
    }
  }
  return halves;
}

Model moved_model(Model model, const Corner& corner) {
  for (const ParameterValue& parameter : corner.moved) {
    Numbers& numbers = std::ranges::find(model.parameters, parameter.name, &Parameter::name)->value;
    numbers = {{.at = numbers.expr.at, .number = parameter.values[0]}};
    if (parameter.shape.empty()) continue;
    numbers.data = {std::make_shared<std::vector<double>>(parameter.values), parameter.shape};
  }
  return model;
}

class Stencil {
 public:
  Stencil(const Model& model, const LoweredModel& lowered, const std::vector<Named>& elements, double share)
      : width_(lowered.program.columns), values_(width_) {
    for (const Named& element : elements) corners_ = split(corners_, element, lowered, share);
    for (const Corner& corner : corners_) {
      runners_.push_back(models_.emplace_back(moved_model(model, corner), lowered).make_runner());
    }
  }

  double gain() const { return static_cast<double>(corners_.size()) * std::abs(corners_[0].weight); }

  std::vector<double> quotients(const reference::Random& random) {
    std::vector<double> sums(width_);
    for (std::size_t i = 0; i < corners_.size(); ++i) {
      runners_[i].interpreter().random = random;
      for (std::size_t column = 0; const double x : runners_[i].run()) {
        if (i < 2 && !std::isnan(x)) values_[column][i].add(x);
        sums[column++] += corners_[i].weight * x;
      }
    }
    return sums;
  }

  /// Whether doubling the steps, which moves the quotients by `gaps`, changes them by no more than noise, rounding or
  /// 5%. A step far wider than the output's spread can do the last by accident, as across a kink.
  bool has_settled(std::size_t column, const Summary& quotients, const Summary& gaps) const {
    if (gaps.count < 2) return true;
    const Summary low = values_[column][0].summary(), high = values_[column][1].summary();
    const double size = std::max({-low.min, low.max, -high.min, high.max});
    const double spread = std::max(low.sd(), high.sd());
    const bool is_narrow = spread == 0 || std::abs(high.mean - low.mean) <= spread;
    return std::abs(gaps.mean) <= std::max({3 * gaps.sd() / std::sqrt(gaps.count), 1e-13 * gain() * size,
                                            is_narrow ? 0.05 * std::abs(quotients.mean) : 0});
  }

 private:
  std::size_t width_;
  std::vector<std::array<RunningSums, 2>> values_;  // of each column, at the first two corners
  std::vector<Corner> corners_ = std::vector<Corner>(1);
  std::deque<ReferenceModel> models_;
  std::deque<reference::PathRunner> runners_;
};

/// Takes anew, with these steps, each slope that has not settled.
void refine(Stencil& narrow, Stencil& wide, const ReferenceJob& job, std::vector<Slope>& slopes) {
  constexpr std::uint64_t kOwnStreams = 1ULL << 62;  // apart from those of the plain run and of the pilot
  std::vector<std::array<RunningSums, 2>> sums(slopes.size());
  const auto settles = [&](std::size_t i) { return narrow.has_settled(i, sums[i][0].summary(), sums[i][1].summary()); };
  const auto is_hopeless = [&] {
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      if (std::isinf(slopes[i].bias) && settles(i)) return false;
    }
    return true;
  };
  reference::Random random;
  for (std::uint64_t path = 0; path < job.paths && !(job.interrupt && *job.interrupt); ++path) {
    if (path >= 256 && std::has_single_bit(path) && is_hopeless()) break;
    random.restart(job.seed, kOwnStreams + path);
    const std::vector<double> first = narrow.quotients(random), second = wide.quotients(random);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      if (std::isunordered(first[i], second[i])) continue;
      sums[i][0].add(first[i]);
      sums[i][1].add(second[i] - first[i]);
    }
  }
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    if (!std::isinf(slopes[i].bias)) continue;
    slopes[i] = {sums[i][0].summary(), settles(i) ? std::abs(sums[i][1].summary().mean) : kUnsettled, narrow.gain()};
  }
}

}  // namespace

std::vector<Named> parameters_in(std::string_view key, const Position& at) {
  std::vector<Named> elements = {{"", at}};
  for (bool in_brackets = false; const char c : key) {
    if (c == '[' || c == ']') in_brackets = c == '[';
    if (c == ',' && !in_brackets) {
      elements.push_back({"", at});
    } else if (c != ' ' || in_brackets) {
      elements.back().name += c;
    }
  }
  return elements;
}

double runs_per_path(std::string_view key) { return 2 << parameters_in(key, {}).size(); }

std::vector<Slope> central_differences(const Model& model, const LoweredModel& lowered, std::string_view key,
                                       const ReferenceJob& job) {
  constexpr int kMostShrinks = 14;
  const std::vector<Named> elements = parameters_in(key, model.at);
  std::vector<Slope> slopes(lowered.program.columns, {.bias = kUnsettled});
  for (int shrinks = 0; shrinks <= kMostShrinks && std::ranges::count(slopes, kUnsettled, &Slope::bias) > 0;
       ++shrinks) {
    const double share = std::ldexp(0.01, -2 * shrinks);
    try {
      Stencil narrow(model, lowered, elements, share), wide(model, lowered, elements, 2 * share);
      refine(narrow, wide, job, slopes);
    } catch (const InputError&) {
      if (shrinks == kMostShrinks) throw;
    } catch (const reference::PathFailure& failure) {
      if (shrinks < kMostShrinks) continue;
      throw InputError(failure.at.file ? failure.at : model.at,
                       fmt::format("the reference simulator cannot take the sensitivity to {}: with it moved, {}", key,
                                   failure.what()));
    }
  }
  return slopes;
}

}  // namespace mcsim::validation
