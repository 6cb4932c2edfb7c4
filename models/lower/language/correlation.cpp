#include "models/lower/language/correlation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/distributions/cholesky.hpp"
#include "models/distributions/spearman.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

namespace {

constexpr int kMaxCorrelated = 2000;  // The time to factor the matrix grows as the cube of its size.

[[noreturn]] void refuse_indefinite(const Position& at) {
  throw InputError(at, "no variables can have these correlations: their matrix is not positive semidefinite",
                   "pairs that are not listed are 0; if a and b are both close to c, they are close to each other");
}

void require_few_enough(std::size_t size, const Position& at) {
  if (size <= kMaxCorrelated) return;
  throw InputError(at, fmt::format("this correlation matrix has {} rows; the limit is {}", size, kMaxCorrelated),
                   "for more, write a factor model");
}

double checked_correlation(double value, const Position& at) {
  if (std::abs(value) <= 1 + 1e-12) return std::clamp(value, -1.0, 1.0);
  throw InputError(at, fmt::format("a correlation lies between -1 and 1, and this is {}", value));
}

/// Evaluates a size x size matrix, or expands one number for all pairs into such a matrix.
std::vector<double> correlation_matrix(Lowering& lowering, const Expr& expr, int size) {
  require_few_enough(size, expr.at);
  const Tensor given = lower_constant(expr, lowering);
  if (!given.is_scalar() && given.shape() != Shape::matrix(size, size)) {
    throw InputError(expr.at, fmt::format("this correlation must be one number or a {0} x {0} matrix, and it is {1}",
                                          size, describe(given.shape())));
  }
  const std::vector<double> values = given.values(lowering.builder);
  const std::size_t n = size;
  std::vector<double> matrix(n * n, 1);
  for (std::size_t i = 0; i < n; ++i) {
    if (!given.is_scalar() && !(std::abs(values[i * n + i] - 1) <= 1e-9)) {
      throw InputError(expr.at, fmt::format("a correlation matrix has 1 on its diagonal, and [{0}, {0}] is {1}", i,
                                            values[i * n + i]));
    }
    for (std::size_t j = 0; j < i; ++j) {
      const double value = checked_correlation(given.is_scalar() ? values[0] : values[i * n + j], expr.at);
      if (!given.is_scalar() && !(std::abs(values[j * n + i] - value) <= 1e-9)) {
        throw InputError(
            expr.at, fmt::format("a correlation matrix is symmetric, but [{0}, {1}] is {2} and [{1}, {0}] is {3}", i, j,
                                 value, values[j * n + i]));
      }
      matrix[i * n + j] = matrix[j * n + i] = value;
    }
  }
  return matrix;
}

void check_member(const Named& member, const std::vector<std::string>& increments, const Lowering& lowering) {
  if (lowering.names.is(member.name, Names::Kind::Input)) return;
  if (std::ranges::find(increments, member.name) != increments.end()) return;
  const Names::Entry* entry = lowering.names.find(member.name);
  if (entry != nullptr && entry->kind != Names::Kind::Noise) {
    throw InputError(member.at, fmt::format("'{}' is {}; a correlation joins inputs, or Brownian increments",
                                            member.name, describe(entry->kind)));
  }
  if (entry != nullptr && (lowering.model.noise[entry->index].size || lowering.model.noise[entry->index].rate)) {
    throw InputError(member.at,
                     fmt::format("'{}' is no scalar Brownian increment, so it cannot be in a correlation", member.name),
                     "a vector noise takes a correlation of its own, beside its size");
  }
  std::vector<std::string> known = lowering.names.all({Names::Kind::Input});
  known.insert(known.end(), increments.begin(), increments.end());
  throw InputError(member.at,
                   member.name.starts_with("dW") || entry != nullptr
                       ? fmt::format("no equation uses the increment '{}'", member.name)
                       : fmt::format("unknown input '{}'", member.name),
                   did_you_mean(member.name, known));
}

/// Splits the entries into sets that share no name.
std::vector<std::vector<const Correlation*>> linked_entries(const std::vector<Correlation>& entries) {
  std::vector<std::size_t> leader(entries.size());
  std::iota(leader.begin(), leader.end(), 0);
  const auto root = [&](std::size_t i) {
    while (leader[i] != i) i = leader[i] = leader[leader[i]];
    return i;
  };
  std::map<std::string, std::size_t> first_entry;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    for (const Named& member : entries[i].of)
      leader[root(i)] = root(first_entry.try_emplace(member.name, i).first->second);
  }
  std::map<std::size_t, std::vector<const Correlation*>> sets;
  for (std::size_t i = 0; i < entries.size(); ++i) sets[root(i)].push_back(&entries[i]);
  std::vector<std::vector<const Correlation*>> linked;
  linked.reserve(sets.size());
  for (auto& [first, set] : sets) linked.push_back(std::move(set));
  return linked;
}

std::optional<double> t_degrees_of_freedom(Lowering& lowering, const std::vector<const Correlation*>& entries) {
  std::optional<double> df;
  for (const Correlation* entry : entries) {
    if (!entry->t_copula_df) continue;
    const double value = constant_number(*entry->t_copula_df, lowering, "df");
    if (value <= 0) throw InputError(entry->t_copula_df->at, fmt::format("df must be above 0, not {}", value));
    if (df && value != *df)
      throw InputError(entry->t_copula_df->at, "linked inputs share one t copula, so they need one df");
    df = value;
  }
  return df;
}

/// `order` sorts the members, so that the order of the entries does not matter.
CorrelatedGroup lower_group(Lowering& lowering, const std::vector<const Correlation*>& entries,
                            const std::function<bool(const Named&, const Named&)>& order) {
  CorrelatedGroup group;
  std::map<std::string, std::size_t> place;
  for (const Correlation* entry : entries) {
    for (const Named& member : entry->of) {
      if (place.emplace(member.name, 0).second) group.members.push_back(member);
    }
  }
  std::ranges::sort(group.members, order);
  const std::size_t n = group.members.size();
  require_few_enough(n, entries.back()->at);
  std::vector<double> matrix(n * n);
  for (std::size_t i = 0; i < n; ++i) matrix[(place[group.members[i].name] = i) * (n + 1)] = 1;

  const std::optional<double> df = t_degrees_of_freedom(lowering, entries);
  if (df) group.t_df = lowering.builder.parameter(*df);
  SpearmanInverse from_spearman(df);
  std::vector<bool> given(n * n);
  for (const Correlation* entry : entries) {
    const std::size_t size = entry->of.size();
    const std::vector<double> values = correlation_matrix(lowering, entry->value, static_cast<int>(size));
    for (std::size_t a = 0; a < size; ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        const std::size_t i = place[entry->of[a].name];
        const std::size_t j = place[entry->of[b].name];
        if (i == j || given[i * n + j]) {
          throw InputError(entry->at, fmt::format("the correlation of '{}' and '{}' is {}", entry->of[b].name,
                                                  entry->of[a].name, i == j ? "always 1" : "given twice"));
        }
        given[i * n + j] = given[j * n + i] = true;
        const double value = values[a * size + b];
        matrix[i * n + j] = matrix[j * n + i] = entry->spearman ? from_spearman(value) : value;
      }
    }
  }
  group.mixer = Mixer::of_matrix(lowering.builder, matrix, static_cast<int>(n), entries.back()->at);
  return group;
}

}  // namespace

Mixer Mixer::of_matrix(ir::Builder& builder, const std::vector<double>& matrix, int size, const Position& at) {
  std::optional<std::vector<double>> factor = semidefinite_cholesky(matrix, size);
  if (!factor) refuse_indefinite(at);
  Mixer mixer;
  mixer.lower_ = host_tensor(builder, Shape::matrix(size, size), std::move(*factor));
  return mixer;
}

Mixer Mixer::of_equal_pairs(ir::Builder& builder, double correlation, int size, const Position& at) {
  if (1 + (size - 1) * checked_correlation(correlation, at) < -1e-9) refuse_indefinite(at);
  std::vector<double> diagonal;
  std::vector<double> below;
  double explained = 0;
  for (int j = 0; j < size; ++j) {
    diagonal.push_back(1 - explained > 1e-12 ? std::sqrt(1 - explained) : 0);
    below.push_back(diagonal[j] > 0 ? (correlation - explained) / diagonal[j] : 0);
    explained += below[j] * below[j];
  }
  Mixer mixer;
  mixer.diagonal_ = host_tensor(builder, Shape::vector(size), std::move(diagonal));
  mixer.below_ = host_tensor(builder, Shape::vector(size), std::move(below));
  return mixer;
}

Tensor Mixer::mix(ir::Builder& builder, const Tensor& z, Value scale) const {
  if (!lower_ && !diagonal_) return apply_operator(builder, Operator::Multiply, z, scale).stored(builder);
  // A uniform scale goes into the factor, in setup.
  const Value inner = scale.is_uniform() ? scale : 1.0;
  const Value outer = scale.is_uniform() ? 1.0 : scale;
  const int size = z.shape().columns;
  const Place mixed(builder, z.shape());
  if (diagonal_) {
    const Tensor diagonal = apply_operator(builder, Operator::Multiply, *diagonal_, inner);
    const Tensor below = apply_operator(builder, Operator::Multiply, *below_, inner);
    fold(builder, size, false, 0.0, [&](Value common, Value i) {
      const Value own = z[i];
      mixed.set(0.0, i, outer * fma(diagonal[i], own, common));
      return fma(below[i], own, common);
    });
    return mixed.read();
  }
  const Tensor lower = apply_operator(builder, Operator::Multiply, *lower_, inner);
  const Tensor normals = z.stored(builder);
  const ir::Variable sum = builder.variable();
  repeat(builder, size, [&](Value i) {
    const auto add = [&](Value j) { builder.set(sum, fma(lower.at(i, j), normals[j], builder.get(sum))); };
    builder.set(sum, lower.at(i, i) * normals[i]);
    if (i.is_literal()) {
      repeat(builder, static_cast<int>(i.operand().number), add);
    } else {
      builder.loop(i, [&](Value j, ir::Label) { add(j); });
    }
    mixed.set(0.0, i, outer * builder.get(sum));
  });
  return mixed.read();
}

CorrelatedGroups lower_correlations(Lowering& lowering, const std::vector<std::string>& increments) {
  const auto is_input = [&](const Named& member) { return lowering.names.is(member.name, Names::Kind::Input); };
  for (const Correlation& entry : lowering.model.correlations) {
    for (const Named& member : entry.of) check_member(member, increments, lowering);
    if (std::ranges::all_of(entry.of, is_input)) continue;
    if (std::ranges::any_of(entry.of, is_input)) {
      throw InputError(entry.at, "a correlation joins inputs, or Brownian increments, but not one with the other");
    }
    if (entry.t_copula_df) throw InputError(entry.at, "Brownian increments are Gaussian, so they take no t copula");
  }
  CorrelatedGroups groups;
  for (const auto& entries : linked_entries(lowering.model.correlations)) {
    if (is_input(entries[0]->of[0])) {
      groups.inputs.push_back(
          lower_group(lowering, entries, [](const Named& a, const Named& b) { return a.name < b.name; }));
    } else {
      groups.increments.push_back(lower_group(lowering, entries, [&](const Named& a, const Named& b) {
        return std::ranges::find(increments, a.name) < std::ranges::find(increments, b.name);
      }));
    }
  }
  return groups;
}

Mixer lower_mixer(Lowering& lowering, const Expr& correlation, int size) {
  const Tensor given = lower_constant(correlation, lowering);
  ir::Builder& builder = lowering.builder;
  if (given.is_scalar()) return Mixer::of_equal_pairs(builder, builder.value_of(given.scalar()), size, correlation.at);
  return Mixer::of_matrix(builder, correlation_matrix(lowering, correlation, size), size, correlation.at);
}

}  // namespace mcsim
