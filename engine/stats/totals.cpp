#include "engine/stats/totals.hpp"

#include <algorithm>

namespace mcsim {
namespace {

/// Element by element; an empty vector stands for one of neutral elements.
template <class T>
void merge_each(std::vector<T>& into, const std::vector<T>& from) {
  if (into.size() < from.size()) into.resize(from.size());
  for (std::size_t i = 0; i < from.size(); ++i) into[i].merge(from[i]);
}

}  // namespace

void Moments::add(double x) {
  if (x != x) return;
  x += 0.0;  // turns -0 into +0
  ++count;
  min = std::min(min, x);
  max = std::max(max, x);
  sum.add(x);
  squares.add_product(x, x);
}

void Moments::merge(const Moments& other) {
  count += other.count;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
  sum.merge(other.sum);
  squares.merge(other.squares);
}

void PairSums::add(double a, double b) {
  if (a != a || b != b) return;
  ++count;
  first.add(a);
  second.add(b);
  products.add_product(a, b);
}

void PairSums::merge(const PairSums& other) {
  count += other.count;
  first.merge(other.first);
  second.merge(other.second);
  products.merge(other.products);
}

void Samples::merge(const Samples& other) {
  if (columns.size() < other.columns.size()) columns.resize(other.columns.size());
  for (std::size_t i = 0; i < other.columns.size(); ++i) {
    columns[i].insert(columns[i].end(), other.columns[i].begin(), other.columns[i].end());
  }
  failed.insert(failed.end(), other.failed.begin(), other.failed.end());
}

bool Samples::operator==(const Samples& other) const {
  const auto same_values = [](const std::vector<double>& left, const std::vector<double>& right) {
    return std::ranges::equal(left, right, [](double a, double b) { return a == b || (a != a && b != b); });
  };
  return failed == other.failed && std::ranges::equal(columns, other.columns, same_values);
}

void Totals::merge(const Totals& other) {
  paths += other.paths;
  steps += other.steps;
  failed_paths += other.failed_paths;
  if (other.first_failed && (!first_failed || *other.first_failed < *first_failed)) first_failed = other.first_failed;
  merge_each(columns, other.columns);
  merge_each(tallies, other.tallies);
  merge_each(pairs, other.pairs);
  merge_each(sketches, other.sketches);
  samples.merge(other.samples);
}

}  // namespace mcsim
