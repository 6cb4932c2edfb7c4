#include "engine/study/learning/regression/least_squares.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "rng/math.hpp"

namespace mcsim::learning {
namespace {

/// The paths are taken this many at a time, so that the compiler can use SIMD.
constexpr std::size_t kBatch = 64;
using Batch = std::array<double, kBatch>;

int cell_of(const Basis& basis, const FeatureColumns& x, std::size_t path) {
  int cell = 0;
  for (const Basis::Split& split : basis.splits)
    cell =
        cell * split.count + static_cast<int>(std::clamp(x[split.feature][path] - split.low, 0.0, split.count - 1.0));
  return cell;
}

/// Gives each curve's argument.
void centre_features(const Basis& basis, const double* frame, const FeatureColumns& x, std::size_t path, double* w) {
  const int size = basis.size();
  for (int i = 0; i < size; ++i) w[i] = x[basis.features[i]][path] - frame[i];
  if (!basis.has_index) return;
  w[size] = 0;
  for (int i = 0; i < size; ++i) w[size] += frame[basis.weights_at() + i] * w[i];
}

double product_of(const std::vector<int>& factors, const double* w) {
  double product = 1;
  for (const int factor : factors) product *= w[factor];
  return product;
}

/// Knots lie at evenly spaced normal scores of the distinct values, so that the tails have some too. Where there are
/// few paths, some knots coincide, and the stretches between them have no term. Values count as one if they differ by
/// less than the share `blur` of their range.
void place_knots(std::vector<double> sample, double blur, std::size_t paths, std::span<double> knots) {
  constexpr double kPathsAKnot = 60, kPathsBeyond = 30;
  std::ranges::sort(sample);
  // A stretch between two such values would get a huge curvature.
  const double least_gap = blur * (sample.back() - sample.front());
  std::size_t distinct = 1;
  for (const double x : sample) {
    if (x - sample[distinct - 1] > least_gap) sample[distinct++] = x;
  }
  sample.resize(distinct);
  const auto size = static_cast<double>(knots.size()), count = static_cast<double>(paths);
  const double used = std::min(size, rng::floor(count / kPathsAKnot));
  const double widest = -rng::norm_ppf(std::clamp(kPathsBeyond / count, size > 7 ? 5e-4 : 1e-2, 0.25));
  for (std::size_t i = 0; i < knots.size(); ++i) {
    const double place = std::min(static_cast<double>(i), used - 1);
    const double share = used < 2 ? 0.5 : rng::norm_cdf(widest * (2 * place / (used - 1) - 1));
    // A feature with a few values has a knot at each.
    knots[i] = sample.size() <= knots.size()
                   ? sample[std::min(i, sample.size() - 1)]
                   : sample[static_cast<std::size_t>(share * static_cast<double>(sample.size()))];
  }
}

/// The stretches below the middle bend away from it downwards, so that each term is 0 on most paths.
bool bends_downwards(int stretch, int knots) { return 2 * stretch + 1 < knots; }

/// Adds the product of each two terms to the upper triangle of `sums`. Each of eight lanes has a sum of its own, so the
/// forms for all processors round alike.
#ifdef __x86_64__
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
void add_products_of_terms(const Batch* terms, std::size_t count, double* sums) {
  constexpr std::size_t kLanes = 8;
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = i; j < count; ++j) {
      std::array<double, kLanes> lanes{};
#pragma GCC unroll 8
      for (std::size_t first = 0; first < kBatch; first += kLanes) {
        for (std::size_t k = 0; k < kLanes; ++k) lanes[k] += terms[i][first + k] * terms[j][first + k];
      }
      sums[i * count + j] +=
          ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]));
    }
  }
}

/// Gives the term that has the curvature 1 between two knots, and is 0 on the side of `from`.
Batch bend(const Batch& w, double from, double to) {
  Batch term;
  const double side = to < from ? -1 : 1, width = side * (to - from);
  for (std::size_t i = 0; i < kBatch; ++i) {
    const double depth = side * (w[i] - from), positive = depth > 0 ? depth : 0,
                 inside = positive < width ? positive : width;
    term[i] = inside * (depth - inside / 2);
  }
  return term;
}

Batch times(Batch a, const Batch& b) {
  for (std::size_t i = 0; i < kBatch; ++i) a[i] *= b[i];
  return a;
}

/// Lists the terms and then the target for up to a batch of paths, each times the root of the path's weight.
void write_terms(const Basis& basis, const double* frame, const Observations& data, std::vector<Batch>& w,
                 std::vector<Batch>& terms) {
  Batch root{}, y{};
  w.assign(basis.curves(), {});
  for (std::size_t i = 0; i < data.paths.size(); ++i) {
    root[i] = data.weights != nullptr ? std::sqrt(data.weights[data.paths[i]]) : 1;
    y[i] = data.y[data.paths[i]];
  }
  for (int feature = 0; feature < basis.size(); ++feature) {
    const double* x = data.x[basis.features[feature]];
    for (std::size_t i = 0; i < data.paths.size(); ++i) w[feature][i] = x[data.paths[i]] - frame[feature];
    for (std::size_t i = 0; i < kBatch && basis.has_index; ++i)
      w.back()[i] += frame[basis.weights_at() + feature] * w[feature][i];
  }
  terms.assign(1, root);
  for (int curve = 0; curve < basis.curves(); ++curve) {
    terms.push_back(times(w[curve], root));
    const double* knots = frame + basis.knots_at(curve);
    for (int i = 0; i + 1 < basis.knots; ++i) {
      const bool is_down = bends_downwards(i, basis.knots);
      terms.push_back(times(bend(w[curve], knots[is_down ? i + 1 : i], knots[is_down ? i : i + 1]), root));
    }
  }
  for (const std::vector<int>& factors : basis.products) {
    Batch& product = terms.emplace_back(root);
    for (const int factor : factors) product = times(product, w[factor]);
  }
  terms.push_back(times(y, root));
}

}  // namespace

void lay_out_frame(const Basis& basis, const Observations& data, std::span<double> rows) {
  const Observations sample = data.first(basis.knots > 7 ? 1 << 16 : 1 << 9);
  std::vector<double> values(sample.paths.size());
  for (int i = 0; i < basis.size(); ++i) {
    std::ranges::transform(sample.paths, values.begin(),
                           [&](std::uint32_t path) { return data.x[basis.features[i]][path]; });
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::nth_element(values.begin(), middle, values.end());
    rows[i] = *middle;
  }
  if (basis.has_index) {
    const Basis linear{basis.features};
    std::vector<double> row(rows.begin(), rows.begin() + basis.size());
    row.resize(linear.width());
    fit_rows(linear, data, row);
    for (int i = 0; i < basis.size(); ++i) rows[basis.weights_at() + i] = row[linear.pieces_at(i) + 1];
  }
  std::vector<std::vector<double>> arguments(basis.curves());
  std::vector<double> w(basis.curves());
  for (const std::uint32_t path : sample.paths) {
    centre_features(basis, rows.data(), data.x, path, w.data());
    for (int curve = 0; curve < basis.curves(); ++curve)
      arguments[curve].push_back(std::isfinite(w[curve]) ? w[curve] : 0);
  }
  // Rounding blurs a feature. The ridge blurs the index more, as it leaves small weights on what does not matter.
  constexpr double kBlurOfFeature = 1e-12, kBlurOfIndex = 1e-5;
  for (int curve = 0; curve < basis.curves(); ++curve) {
    place_knots(std::move(arguments[curve]), curve < basis.size() ? kBlurOfFeature : kBlurOfIndex, data.paths.size(),
                rows.subspan(basis.knots_at(curve), basis.knots));
  }
  for (std::size_t row = basis.width(); row < rows.size(); row += basis.width())
    std::copy_n(rows.begin(), basis.pieces_at(0), &rows[row]);
}

double value_at(const Basis& basis, std::span<const double> rows, const FeatureColumns& x, std::size_t path) {
  constexpr int kMostCurves = 32;
  const double* row =
      &rows[basis.splits.empty() ? 0 : static_cast<std::size_t>(cell_of(basis, x, path)) * basis.width()];
  double w[kMostCurves];
  centre_features(basis, row, x, path, w);
  const int curves = basis.curves();
  const double *knots = row + basis.knots_at(0), *coefficients = row + basis.pieces_at(0);
  double sum = 0;
  for (int curve = 0; curve < curves; ++curve) {
    std::ptrdiff_t passed = 0;
    for (int i = 0; i < basis.knots; ++i) passed += w[curve] >= *knots++ ? 1 : 0;
    const double* piece = coefficients + 3 * passed;
    sum += (piece[2] * w[curve] + piece[1]) * w[curve] + piece[0];
    coefficients += std::ptrdiff_t{3} * (basis.knots + 1);
  }
  for (const std::vector<int>& factors : basis.products) sum += *coefficients++ * product_of(factors, w);
  return sum;
}

void NormalEquations::Cell::add(const Cell& other, double factor) {
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += factor * other.sums[i];
  paths += factor * other.paths;
}

NormalEquations::NormalEquations(const Basis& basis, std::span<const double> rows)
    : basis_(basis),
      frame_(rows.data()),
      terms_(1 + basis.curves() * terms_of_curve() + static_cast<int>(basis.products.size())),
      stride_(terms_ + 1),
      cells_(basis.cells(), {std::vector<double>(stride_ * stride_)}) {}

void NormalEquations::add(const Observations& data) {
  if (cells_.size() == 1) return add_to(cells_[0], data);
  std::vector<std::vector<std::uint32_t>> paths(cells_.size());
  for (const std::uint32_t path : data.paths) paths[cell_of(basis_, data.x, path)].push_back(path);
  for (std::size_t i = 0; i < cells_.size(); ++i) add_to(cells_[i], {data.x, paths[i], data.y, data.weights});
}

void NormalEquations::add_to(Cell& cell, const Observations& data) const {
  std::vector<Batch> w, terms;
  cell.paths += static_cast<double>(data.paths.size());
  for (std::size_t first = 0; first < data.paths.size(); first += kBatch) {
    write_terms(basis_, frame_, Observations{data.x, data.paths.subspan(first), data.y, data.weights}.first(kBatch), w,
                terms);
    add_products_of_terms(terms.data(), stride_, cell.sums.data());
  }
}

void NormalEquations::add(const NormalEquations& other) {
  for (std::size_t i = 0; i < cells_.size(); ++i) cells_[i].add(other.cells_[i], 1);
}

/// This is Gaussian elimination with a ridge, which grows as the paths get few. A term that the ones before it leave
/// nothing of gets no coefficient.
std::vector<double> NormalEquations::coefficients_of(const Cell& cell) const {
  constexpr double kLeastRidge = 1e-7, kRounding = 1e-11;
  const auto size = static_cast<std::size_t>(terms_);
  std::vector<double> a = cell.sums, own(size), coefficients(size);
  for (std::size_t i = 0; i < size; ++i) own[i] = a[i * stride_ + i];
  const double crowding = static_cast<double>(std::ranges::count_if(own, [](double x) { return x > 0; })) / cell.paths;
  for (std::size_t i = 0; i < size; ++i) {
    double* row = &a[i * stride_];
    const bool is_lost = !(row[i] > kRounding * own[i]);
    if (i > 0) row[i] += own[i] * std::max(0.01 * crowding * crowding, kLeastRidge);
    if (is_lost) row[i] = 0;
    for (std::size_t j = i + 1; j < size && !is_lost; ++j) {
      const double factor = row[j] / row[i];
      for (std::size_t k = j; k <= size; ++k) a[j * stride_ + k] -= factor * row[k];
    }
  }
  for (std::size_t i = size; i-- > 0;) {
    const double* row = &a[i * stride_];
    double rest = row[size];
    for (std::size_t j = i + 1; j < size; ++j) rest -= coefficients[j] == 0 ? 0 : row[j] * coefficients[j];
    if (row[i] > 0 && std::isfinite(rest / row[i])) coefficients[i] = rest / row[i];
  }
  return coefficients;
}

void NormalEquations::write_row(const std::vector<double>& coefficients, double* row) const {
  std::fill(row + basis_.pieces_at(0), row + basis_.range_at(), 0.0);
  const double* next = &coefficients[1];
  for (int curve = 0; curve < basis_.curves(); ++curve, next += terms_of_curve()) {
    const double* knots = row + basis_.knots_at(curve);
    double* piece = row + basis_.pieces_at(curve);
    for (int passed = 0; passed <= basis_.knots; ++passed, piece += 3) {
      piece[0] = curve == 0 ? coefficients[0] : 0;
      piece[1] = next[0];
      for (int i = 0; i + 1 < basis_.knots; ++i) {
        const bool is_down = bends_downwards(i, basis_.knots);
        const double curvature = next[i + 1], from = knots[is_down ? i + 1 : i];
        if (passed == i + 1) {
          piece[0] += curvature * from * from / 2;
          piece[1] -= curvature * from;
          piece[2] += curvature / 2;
        } else if (is_down == (passed <= i)) {
          const double slope = curvature * (is_down ? knots[i] - knots[i + 1] : knots[i + 1] - knots[i]);
          piece[0] -= slope * (knots[i] + knots[i + 1]) / 2;
          piece[1] += slope;
        }
      }
    }
  }
  std::copy_n(next, basis_.products.size(), row + basis_.products_at());
}

/// Each cell also gets a small share of all the paths, so that one with few of its own follows the others.
void NormalEquations::solve(std::span<double> rows) const {
  Cell all = cells_[0];
  for (std::size_t i = 1; i < cells_.size(); ++i) all.add(cells_[i], 1);
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    Cell cell = cells_[i];
    if (cells_.size() > 1 && all.paths > 0) cell.add(all, std::min(terms_ / all.paths, 1.0));
    write_row(coefficients_of(cell), &rows[i * basis_.width()]);
  }
}

void subtract_controls(std::span<const std::uint32_t> paths, const std::vector<double>& controls,
                       std::vector<double>& values) {
  double value_sum = 0, control_sum = 0, products = 0, squares = 0;
  for (const std::uint32_t path : paths) {
    const double value = values[path] - values[paths[0]];
    value_sum += value;
    control_sum += controls[path];
    products += value * controls[path];
    squares += controls[path] * controls[path];
  }
  const double share = (products - value_sum * control_sum / static_cast<double>(paths.size())) / squares;
  if (!(share > 0)) return;
  for (const std::uint32_t path : paths) values[path] -= std::min(share, 1.0) * controls[path];
}

void fit_rows(const Basis& basis, const Observations& data, std::span<double> rows) {
  NormalEquations equations(basis, rows);
  equations.add(data);
  equations.solve(rows);
}

}  // namespace mcsim::learning
