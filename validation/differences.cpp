#include "validation/differences.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <deque>
#include <limits>
#include <utility>

namespace mcsim::validation {
namespace {

constexpr double kUnsettled = std::numeric_limits<double>::infinity();

class Stencil {
 public:
  Stencil(const MovedModels& models, const LoweredModel& lowered, const Request& request, double share)
      : width_(lowered.program.columns), values_(width_), corners_(corners_of(models, request, share)) {
    for (const Corner& corner : corners_)
      runners_.push_back(models_.emplace_back(models.model_at(corner.shifts), lowered).make_runner());
  }

  double gain() const { return static_cast<double>(corners_.size()) * std::abs(corners_[0].weight); }

  std::vector<double> quotients(const reference::Random& random) {
    std::vector<double> sums(width_), firsts(width_);
    for (std::size_t i = 0; i < corners_.size(); ++i) {
      runners_[i].interpreter().random = random;
      for (std::size_t column = 0; const double x : runners_[i].run()) {
        if (i < 2 && !std::isnan(x)) values_[column][i].add(x);
        if (i == 0) firsts[column] = x;
        if (i == 1 && !std::isunordered(x, firsts[column])) values_[column][2].add(std::abs(x - firsts[column]));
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

  /// Tells whether the first two corners differ by so little that few paths would cross any boundary between them.
  bool hardly_moves() const {
    constexpr double kShareOfSpread = 0.005;
    return std::ranges::all_of(values_, [](const std::array<RunningSums, 3>& sums) {
      const Summary change = sums[2].summary();
      return change.count < 2 || change.mean <= kShareOfSpread * sums[0].summary().sd();
    });
  }

 private:
  std::size_t width_;
  // Each column has its values at the first two corners, and the distance between those.
  std::vector<std::array<RunningSums, 3>> values_;
  std::vector<Corner> corners_;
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

std::vector<Corner> corners_of(const MovedModels& models, const Request& request, double share) {
  // A desk's second difference goes one step to each side, which is two halves.
  const bool is_twice = request.directions.size() == 2 && request.directions[0] == request.directions[1];
  std::vector<Corner> corners(1);
  for (const int direction : request.directions) {
    const double step =
        request.step ? *request.step / (is_twice ? 2 : 1) : share * models.directions()[direction].size();
    for (const Corner& corner : std::exchange(corners, {})) {
      for (const double sign : {-1, 1}) {
        Corner& half = corners.emplace_back(corner);
        half.shifts[direction] += sign * step;
        half.weight *= sign / (2 * step);
      }
    }
  }
  return corners;
}

double first_share(const MovedModels& models, const LoweredModel& lowered, const Request& request,
                   const ReferenceJob& job) {
  constexpr int kMostGrowths = 6;
  const std::uint64_t paths = std::min<std::uint64_t>(256, job.paths / 8);
  double share = 0.01, safe = share;
  try {
    for (int growths = 0; growths <= kMostGrowths && !request.step && paths >= 16; ++growths, share *= 4) {
      Stencil stencil(models, lowered, request, share);
      reference::Random random;
      for (std::uint64_t path = 0; path < paths; ++path) {
        random.restart(0, path);
        stencil.quotients(random);
      }
      // The step that is taken is the one before, so that there is room to double it.
      if (growths > 0) safe = share / 4;
      if (!stencil.hardly_moves()) break;
    }
  } catch (const InputError&) {
    return safe;
  } catch (const reference::PathFailure&) {
    return safe;
  }
  return safe;
}

std::vector<Slope> central_differences(const MovedModels& models, const LoweredModel& lowered, const Request& request,
                                       const ReferenceJob& job) {
  constexpr int kMostShrinks = 14;
  const double longest = first_share(models, lowered, request, job);
  std::vector<Slope> slopes(lowered.program.columns, {.bias = kUnsettled});
  for (int shrinks = 0; shrinks <= kMostShrinks && std::ranges::count(slopes, kUnsettled, &Slope::bias) > 0;
       ++shrinks) {
    const double share = std::ldexp(longest, -2 * shrinks);
    try {
      Stencil narrow(models, lowered, request, share), wide(models, lowered, request, 2 * share);
      refine(narrow, wide, job, slopes);
    } catch (const InputError&) {
      if (shrinks == kMostShrinks) throw;
    } catch (const reference::PathFailure& failure) {
      if (shrinks < kMostShrinks) continue;
      throw InputError(failure.at.file ? failure.at : request.at,
                       fmt::format("the reference simulator cannot take the sensitivity to {}: with it moved, {}",
                                   request.key, failure.what()));
    }
  }
  return slopes;
}

}  // namespace mcsim::validation
