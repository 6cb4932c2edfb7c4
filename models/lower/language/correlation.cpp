#include "models/lower/language/correlation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "models/distributions/archimedean.hpp"
#include "models/lower/language/correlated_inputs.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/language/group_laws.hpp"
#include "models/lower/language/matrix_repair.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

namespace {

constexpr int kMaxCorrelated = 2000;            // The time to factor the matrix grows as the cube of its size.
constexpr std::size_t kMostReportedPairs = 45;  // These are all the pairs of ten inputs.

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

/// Lowers one set of linked entries.
class GroupLowering {
 public:
  /// `order` sorts the members, so that the order of the entries does not matter.
  GroupLowering(Lowering& lowering, const std::vector<const Correlation*>& entries,
                const std::function<bool(const Named&, const Named&)>& order)
      : lowering_(lowering), entries_(entries), at_(entries.back()->at) {
    for (const Correlation* entry : entries) {
      for (const Named& member : entry->of) {
        if (rows_.try_emplace(member.name).second) group_.members.push_back(member);
      }
      if (entry->family == CopulaFamily::Elliptical || entries.size() == 1) continue;
      throw InputError(
          entry->at,
          fmt::format("a {} copula has one tau, so its inputs can be in no other correlation", name_of(entry->family)),
          "name them all in one 'of'");
    }
    std::ranges::sort(group_.members, order);
    laws_ = std::make_shared<GroupLaws>(CopulaKind{entries[0]->family, t_degrees_of_freedom(lowering, entries)});
    is_of_inputs_ = lowering.names.is(group_.members[0].name, Names::Kind::Input);
  }

  CorrelatedGroup lower() {
    if (!lay_out_rows()) return {group_.members};
    if (laws_->kind().t_df) group_.t_df = lowering_.builder.parameter(*laws_->kind().t_df);
    if (laws_->kind().is_archimedean()) {
      lower_archimedean(*entries_[0]);
    } else if (!lower_equal_pairs(*entries_[0]) && !lower_in_setup()) {
      lower_matrix();
    }
    return std::move(group_);
  }

 private:
  /// Tells whether some parameter of the copula may depend on the arguments of this input.
  bool needs_law(const Named& member) const {
    const Expr& call = input_call(lowering_, member);
    return std::ranges::any_of(entries_, [&](const Correlation* entry) {
      if (entry->measure == Measure::Pearson) return !is_plain_normal(call);
      return entry->measure != Measure::Unsaid && is_discrete_distribution(call.name);
    });
  }

  /// Tells whether the shapes of all members are known.
  bool lay_out_rows() {
    for (const Named& member : group_.members) {
      const std::size_t first = size();
      if (!is_of_inputs_) laws_->add_row({.name = member.name, .is_normal = true});
      const auto shape = is_of_inputs_ ? add_input_rows(lowering_, member, needs_law(member), *laws_) : Shape();
      if (!shape) return false;
      group_.shapes.push_back(*shape);
      for (std::size_t row = first; row < size(); ++row) rows_[member.name].push_back(row);
    }
    if (size() <= kMaxPathVector) return true;
    throw InputError(at_, fmt::format("this correlation joins {} values; the limit is {}", size(), kMaxPathVector));
  }

  std::size_t size() const { return laws_->rows().size(); }
  const std::string& name_of_row(std::size_t row) const { return laws_->rows()[row].name; }

  std::vector<std::size_t> rows_of(const Correlation& entry) {
    std::vector<std::size_t> rows;
    for (const Named& member : entry.of) rows.insert(rows.end(), rows_[member.name].begin(), rows_[member.name].end());
    return rows;
  }

  MatrixRepair repair() const {
    return {size(), at_, std::ranges::any_of(entries_, &Correlation::repair),
            [this](std::size_t row) { return name_of_row(row); }};
  }

  double parameter_for(const Correlation& entry, std::size_t i, std::size_t j, double stated) {
    if (stated != 0 && is_of_inputs_ && entry.measure != Measure::Unsaid && !laws_->knows_laws(i, j) &&
        !std::exchange(has_warned_, true)) {
      lowering_.warnings.push_back(fmt::format(
          "the law of '{}' depends on other inputs, so the {} correlation on line {} is that of the copula, and the "
          "inputs' own may differ",
          name_of_row(laws_->rows()[i].law < 0 ? i : j), name_of(entry.measure), entry.at.line));
    }
    return laws_->parameter_for(entry.measure, i, j, stated, entry.at);
  }

  /// Returns the parameter that gives all pairs the stated correlation, if one does.
  std::optional<double> common_parameter(const Correlation& entry, double stated) {
    // Two rows of each law make every kind of pair.
    std::vector<std::size_t> rows;
    std::map<std::pair<int, bool>, int> seen;
    for (std::size_t i = 0; i < size(); ++i) {
      const GroupLaws::Row& row = laws_->rows()[i];
      const bool counts = entry.measure == Measure::Pearson || (entry.measure != Measure::Unsaid && row.is_discrete);
      if (++seen[{counts ? row.law : -1, row.is_discrete}] <= 2) rows.push_back(i);
    }
    std::optional<double> common;
    for (std::size_t a = 0; a < rows.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        const double parameter = parameter_for(entry, rows[b], rows[a], stated);
        if (!common) common = parameter;
        if (std::abs(parameter - *common) > 1e-6) return {};
      }
    }
    return common.value_or(stated);
  }

  /// Notes the first few pairs of an entry with no measure, for the result to show.
  void note_pairs(const Correlation& entry, const std::function<UnmeasuredPair(std::size_t, std::size_t)>& pair_of) {
    if (!is_of_inputs_ || entry.measure != Measure::Unsaid) return;
    std::vector<UnmeasuredPair>& pairs = lowering_.unmeasured_pairs;
    const std::vector<std::size_t> rows = rows_of(entry);
    for (std::size_t a = 0; a < rows.size(); ++a) {
      for (std::size_t b = a + 1; b < rows.size() && pairs.size() < kMostReportedPairs; ++b) {
        UnmeasuredPair pair = pair_of(rows[a], rows[b]);
        if (pair.stated != 0) pairs.push_back(std::move(pair));
      }
    }
  }

  void lower_archimedean(const Correlation& entry) {
    const std::string_view family = name_of(entry.family);
    const Tensor given = lower_constant(entry.value, lowering_);
    if (!given.is_scalar() || (entry.measure != Measure::Unsaid && entry.measure != Measure::Kendall)) {
      throw InputError(entry.at,
                       fmt::format("a {} copula takes one number as its matrix, which is Kendall's tau", family));
    }
    const double stated = checked_correlation(lowering_.builder.value_of(given.scalar()), entry.value.at);
    if (stated < laws_->least_parameter()) {
      throw InputError(entry.value.at, fmt::format("the tau of a {} copula{} is from 0 to 1, and this is {}", family,
                                                   size() > 2 ? " of more than two values" : "", stated));
    }
    const std::optional<double> tau = common_parameter(entry, stated);
    if (!tau) {
      throw InputError(
          entry.at,
          fmt::format("a {} copula has one parameter, and no one gives all these pairs the same tau, since "
                      "their ties differ",
                      family),
          "with no 'measure', the number is the copula's own tau");
    }
    note_pairs(entry, [&](std::size_t i, std::size_t j) { return UnmeasuredPair{laws_, i, j, stated, *tau}; });
    if (std::abs(*tau) < 1e-12 || std::abs(*tau) == 1 || size() < 2) {
      // Every family is the same at independence and at the two extremes.
      group_.mixer = Mixer::of_equal_pairs(lowering_.builder, std::trunc(*tau), static_cast<int>(size()));
      return;
    }
    if (entry.family == CopulaFamily::Frank && std::abs(*tau) > kMostFrankTau) {
      throw InputError(entry.value.at,
                       fmt::format("the size of a frank copula's tau is at most {}, or else 1, and this "
                                   "needs {:.4g}",
                                   kMostFrankTau, *tau));
    }
    group_.family = entry.family;
    group_.tau = *tau;
  }

  /// Vectors with one parameter for all pairs need no matrix. Tells whether this is such a group.
  bool lower_equal_pairs(const Correlation& entry) {
    if (entries_.size() > 1 || size() == group_.members.size()) return false;
    const Tensor given = lower_constant(entry.value, lowering_);
    if (!given.is_scalar()) return false;
    const double stated = checked_correlation(lowering_.builder.value_of(given.scalar()), entry.value.at);
    if (entry.measure != Measure::Unsaid && stated < 0) return false;
    const std::optional<double> common = common_parameter(entry, stated);
    if (!common) return false;
    const double parameter = repair().valid_for_all_pairs(*common, lowering_.warnings);
    note_pairs(entry, [&](std::size_t i, std::size_t j) { return UnmeasuredPair{laws_, i, j, stated, parameter}; });
    group_.mixer = Mixer::of_equal_pairs(lowering_.builder, parameter, static_cast<int>(size()));
    return true;
  }

  /// A few increments whose matrix needs no check or repair are mixed with no look at its values, so that a sweep over
  /// them keeps one program. Tells whether this is such a group.
  bool lower_in_setup() {
    const std::size_t n = size();
    if (is_of_inputs_ || n * n > kShort) return false;
    std::vector<ir::Value> matrix(n * n, 0.0);
    std::set<std::size_t> given_cells;
    ir::Value is_sound = 1;
    for (const Correlation* entry : entries_) {
      const std::vector<std::size_t> rows = rows_of(*entry);
      const auto count = static_cast<int>(rows.size());
      const Tensor given = lower_constant(entry->value, lowering_);
      if (entry->measure != Measure::Unsaid || (!given.is_scalar() && given.shape() != Shape::matrix(count, count)))
        return false;
      for (int a = 0; a < count; ++a) {
        if (!given.is_scalar()) is_sound = is_sound & equal(given.at(a, a), 1);
        for (int b = 0; b < a; ++b) {
          const std::size_t cell = std::max(rows[a], rows[b]) * n + std::min(rows[a], rows[b]);
          if (rows[a] == rows[b] || !given_cells.insert(cell).second) return false;
          matrix[cell] = given.is_scalar() ? given.scalar() : given.at(a, b);
          if (!given.is_scalar()) is_sound = is_sound & equal(given.at(b, a), matrix[cell]);
        }
      }
    }
    std::optional<Mixer> mixer = Mixer::in_setup(lowering_.builder, std::move(matrix), static_cast<int>(n), is_sound);
    if (mixer) group_.mixer = std::move(*mixer);
    return mixer.has_value();
  }

  void lower_matrix() {
    const std::size_t n = size();
    require_few_enough(n, at_);
    std::vector<double> stated(n * n);
    for (std::size_t i = 0; i < n; ++i) stated[i * (n + 1)] = 1;
    std::vector<double> parameters = stated;
    std::vector<const Correlation*> source(n * n);
    for (const Correlation* entry : entries_) {
      const std::vector<std::size_t> rows = rows_of(*entry);
      const std::vector<double> values = correlation_matrix(lowering_, entry->value, static_cast<int>(rows.size()));
      for (std::size_t a = 0; a < rows.size(); ++a) {
        for (std::size_t b = 0; b < a; ++b) {
          const std::size_t i = rows[b];
          const std::size_t j = rows[a];
          if (i == j || source[i * n + j] != nullptr) {
            throw InputError(entry->at, fmt::format("the correlation of '{}' and '{}' is {}", name_of_row(i),
                                                    name_of_row(j), i == j ? "always 1" : "given twice"));
          }
          source[i * n + j] = source[j * n + i] = entry;
          stated[i * n + j] = stated[j * n + i] = values[a * rows.size() + b];
          parameters[i * n + j] = parameters[j * n + i] = parameter_for(*entry, i, j, stated[i * n + j]);
        }
      }
    }
    std::optional<Mixer> mixer = Mixer::of_matrix(lowering_.builder, parameters, static_cast<int>(n));
    if (!mixer) {
      MatrixRepair mend = repair();
      mend.as_stated = [&](std::size_t i, std::size_t j, double parameter) {
        const Correlation* entry = source[i * n + j];
        const double value = laws_->correlation_at(entry ? entry->measure : Measure::Unsaid, i, j, parameter);
        return std::isnan(value) ? parameter : value;
      };
      parameters = mend.repaired(stated, parameters, lowering_.warnings);
      mixer = Mixer::of_matrix(lowering_.builder, parameters, static_cast<int>(n));
    }
    group_.mixer = std::move(mixer).value();
    for (const Correlation* entry : entries_) {
      note_pairs(*entry, [&](std::size_t i, std::size_t j) {
        return UnmeasuredPair{laws_, i, j, stated[i * n + j], parameters[i * n + j]};
      });
    }
  }

  Lowering& lowering_;
  const std::vector<const Correlation*>& entries_;
  Position at_;
  CorrelatedGroup group_;
  std::shared_ptr<GroupLaws> laws_;
  std::map<std::string, std::vector<std::size_t>> rows_;
  bool is_of_inputs_ = false;
  bool has_warned_ = false;
};

}  // namespace

CorrelatedGroups lower_correlations(Lowering& lowering, const std::vector<std::string>& increments) {
  const auto is_input = [&](const Named& member) { return lowering.names.is(member.name, Names::Kind::Input); };
  for (const Correlation& entry : lowering.model.correlations) {
    for (const Named& member : entry.of) check_member(member, increments, lowering);
    if (std::ranges::all_of(entry.of, is_input)) continue;
    if (std::ranges::any_of(entry.of, is_input)) {
      throw InputError(entry.at, "a correlation joins inputs, or Brownian increments, but not one with the other");
    }
    if (entry.t_copula_df || entry.family != CopulaFamily::Elliptical) {
      throw InputError(entry.at, fmt::format("Brownian increments are Gaussian, so they take no {} copula",
                                             entry.t_copula_df ? "t" : name_of(entry.family)));
    }
  }
  CorrelatedGroups groups;
  for (const auto& entries : linked_entries(lowering.model.correlations)) {
    if (is_input(entries[0]->of[0])) {
      const auto by_name = [](const Named& a, const Named& b) { return a.name < b.name; };
      groups.inputs.push_back(GroupLowering(lowering, entries, by_name).lower());
    } else {
      const auto by_use = [&](const Named& a, const Named& b) {
        return std::ranges::find(increments, a.name) < std::ranges::find(increments, b.name);
      };
      groups.increments.push_back(GroupLowering(lowering, entries, by_use).lower());
    }
  }
  return groups;
}

std::vector<InputCorrelation> pearson_correlations(const std::vector<UnmeasuredPair>& pairs) {
  std::vector<InputCorrelation> correlations;
  correlations.reserve(pairs.size());
  for (const auto& [laws, i, j, stated, parameter] : pairs) {
    correlations.push_back(
        {laws->rows()[i].name, laws->rows()[j].name, stated, laws->correlation_at(Measure::Pearson, i, j, parameter)});
  }
  return correlations;
}

Mixer lower_mixer(Lowering& lowering, const Noise& noise, int size) {
  const Expr& correlation = *noise.correlation;
  const Tensor given = lower_constant(correlation, lowering);
  ir::Builder& builder = lowering.builder;
  const MatrixRepair repair{static_cast<std::size_t>(size), correlation.at, noise.repair,
                            [&](std::size_t row) { return fmt::format("{}[{}]", noise.name, row); }};
  if (given.is_scalar()) {
    const double value = builder.value_of(given.scalar());
    checked_correlation(value, correlation.at);
    return Mixer::of_equal_pairs(builder, repair.valid_for_all_pairs(value, lowering.warnings), size);
  }
  const std::vector<double> matrix = correlation_matrix(lowering, correlation, size);
  if (std::optional<Mixer> mixer = Mixer::of_matrix(builder, matrix, size)) return std::move(*mixer);
  return Mixer::of_matrix(builder, repair.repaired(matrix, matrix, lowering.warnings), size).value();
}

}  // namespace mcsim
