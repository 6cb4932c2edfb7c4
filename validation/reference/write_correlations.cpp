// Works out the copulas of the inputs, and the factor of the Brownian increments.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "validation/reference/dependence.hpp"
#include "validation/reference/sections.hpp"

namespace mcsim::reference {
namespace {

Value identity(std::size_t size) {
  return tabulate(Value(Vector(size * size), size), [&](std::size_t i) { return i % (size + 1) == 0 ? 1.0 : 0.0; });
}

/// Sets the correlations among some of the matrix's rows, from a matrix or from one number for all pairs.
void correlate(Value& matrix, const std::vector<std::size_t>& rows, const Value& correlations) {
  const auto elements = matrix.writable();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < rows.size(); ++j) {
      if (i != j) elements[rows[i] * matrix.columns() + rows[j]] = correlations[i * rows.size() + j];
    }
  }
}

class CorrelationWriter : SectionWriter {
 public:
  explicit CorrelationWriter(const SectionWriter& shared) : SectionWriter(shared) {}

  void write_copulas() {
    std::vector<const Correlation*> entries;
    for (const Correlation& entry : model_.correlations) {
      if (is_about_inputs(entry)) entries.push_back(&entry);
    }
    while (!entries.empty()) {
      const auto group = take_group(entries);
      Copula copula;
      std::map<std::string, std::size_t> members;
      std::size_t size = 0;
      for (const Correlation* entry : group) {
        if (entry->t_copula_df) copula.df = number(entry->t_copula_df);
        copula.family = entry->family;
        for (const Named& member : entry->of) {
          if (members.emplace(member.name, size).second) size += margins_of(member.name).size();
        }
      }
      Value matrix = identity(size);
      for (const Correlation* entry : group) {
        std::vector<std::size_t> rows;
        std::vector<Margin> margins;
        for (const Named& member : entry->of) {
          std::size_t row = members[member.name];
          for (Margin& margin : margins_of(member.name)) {
            rows.push_back(row++);
            margins.push_back(std::move(margin));
          }
        }
        correlate(matrix, rows, parameters_of(*entry, copula, margins));
      }
      if (copula.family != CopulaFamily::Elliptical && matrix[1] != 0 && std::abs(matrix[1]) != 1)
        copula.archimedean.emplace(copula.family, matrix[1]);
      copula.factor = copula.archimedean ? Cholesky(size) : factor_of_nearest(matrix);
      for (const auto& [name, row] : members) {
        variable(name).copula = static_cast<int>(script_.copulas.size());
        variable(name).member = static_cast<int>(row);
      }
      script_.copulas.push_back(std::move(copula));
    }
  }

  Cholesky brownian_factor(const std::vector<Increment>& brownian) {
    std::map<std::string, std::vector<std::size_t>> rows;
    std::size_t size = 0;
    for (const Increment& increment : brownian) {
      for (std::size_t i = 0; i < increment.zero.size(); ++i) rows[increment.name].push_back(size++);
    }
    Value matrix;
    const auto add = [&](const std::vector<std::size_t>& among, const Value& correlations) {
      if (matrix.is_number()) matrix = identity(size);
      correlate(matrix, among, correlations);
    };
    for (const Noise& noise : model_.noise) {
      if (noise.correlation) add(rows[noise.name], resolver_.constant(*noise.correlation));
    }
    for (const Correlation& entry : model_.correlations) {
      if (is_about_inputs(entry)) continue;
      std::vector<std::size_t> among;
      for (const Named& member : entry.of)
        among.insert(among.end(), rows[member.name].begin(), rows[member.name].end());
      add(among, parameters_of(entry, Copula(), std::vector<Margin>(among.size())));
    }
    return matrix.is_number() ? Cholesky(size) : factor_of_nearest(matrix);
  }

 private:
  /// Returns the entry's matrix of parameters. It has a margin for each row.
  Value parameters_of(const Correlation& entry, const Copula& copula, const std::vector<Margin>& margins) {
    const Value given = resolver_.constant(entry.value);
    const std::size_t n = margins.size();
    Value matrix = identity(n);
    std::map<std::tuple<double, Vector, Vector>, double> solved;
    // Laws are told apart by a few of their quantiles, where they matter.
    std::vector<Vector> marks(n);
    for (std::size_t i = 0; i < n; ++i) {
      if (!margins[i].quantile || (entry.measure != Measure::Pearson && !margins[i].is_discrete)) continue;
      for (int k = 0; k < 800 && entry.measure != Measure::Unsaid; ++k)
        marks[i].push_back(margins[i].quantile({std::pow(0.98, k / 2) / 2, k % 2 == 0 ? Side::Below : Side::Above}));
    }
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        const auto [found, is_new] = solved.try_emplace({given[i * n + j], marks[i], marks[j]});
        if (is_new) found->second = parameter_for(entry.measure, given[i * n + j], copula, margins[i], margins[j]);
        matrix.writable()[i * n + j] = matrix.writable()[j * n + i] = found->second;
      }
    }
    return matrix;
  }

  /// Returns a margin for each element of an input.
  std::vector<Margin> margins_of(const std::string& input) {
    const Node& call = *variable(input).start;
    const Distribution& distribution = *call.distribution;
    static const std::set<std::string> kDiscrete = {"randint",   "bernoulli",         "binomial",    "poisson",
                                                    "geometric", "negative_binomial", "categorical", "empirical"};
    std::vector<Margin> margins(resolver_.shape_of(call).size(),
                                {.is_discrete = kDiscrete.contains(distribution.name())});
    std::vector<Value> arguments;
    for (const Node* argument : call.args) {
      if (argument->kind != Node::Kind::Constant) return margins;
      arguments.push_back(argument->value);
    }
    for (std::size_t i = 0; i < margins.size(); ++i) {
      margins[i].quantile = [&distribution, arguments, i](Level level) {
        if (distribution.is_elementwise()) return distribution.law(arguments, i).quantile(level);
        Random unused;
        return distribution.sample_whole(arguments, unused, level).number();
      };
    }
    return margins;
  }

  bool is_about_inputs(const Correlation& entry) const { return find_entry(model_.inputs, entry.of[0].name); }

  /// The entries that are linked to the first one by shared inputs, which are taken out of `entries`.
  static std::vector<const Correlation*> take_group(std::vector<const Correlation*>& entries) {
    std::vector<const Correlation*> group;
    std::set<std::string> names;
    for (auto next = entries.begin(); next != entries.end();) {
      group.push_back(*next);
      for (const Named& member : (*next)->of) names.insert(member.name);
      entries.erase(next);
      next = std::ranges::find_if(entries, [&](const Correlation* entry) {
        return std::ranges::any_of(entry->of, [&](const Named& member) { return names.contains(member.name); });
      });
    }
    return group;
  }
};

}  // namespace

void write_copulas(const SectionWriter& shared) { CorrelationWriter(shared).write_copulas(); }

Cholesky brownian_factor(const SectionWriter& shared, const std::vector<Increment>& brownian) {
  return CorrelationWriter(shared).brownian_factor(brownian);
}

}  // namespace mcsim::reference
