#include "validation/reference/distributions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include "validation/reference/correlation.hpp"
#include "validation/reference/matrices.hpp"

namespace mcsim::reference {

struct LawForm {
  /// The form's own arguments, and in the last two places `lower` and `upper`.
  using Arguments = std::array<double, 6>;
  struct Argument {
    std::string_view name;
    double unless_given = 0;
  };
  std::string_view name;
  std::vector<Argument> arguments;
  Law (*convert)(const Arguments&);
};

namespace {

using F = Law::Family;
using Given = const LawForm::Arguments&;
constexpr std::size_t kLowerPlace = 4, kUpperPlace = 5;
constexpr double kZ95 = 1.6448536269514727;  // the standard normal's 95% quantile

double in_domain(double x, bool holds) {
  if (!holds || !std::isfinite(x)) throw PathFailure("an argument of a distribution is out of its domain");
  return x;
}
double positive(double x) { return in_domain(x, x > 0); }
double at_least_zero(double x) { return in_domain(x, x >= 0); }
double share_of_one(double x) { return in_domain(x, x >= 0 && x <= 1); }
double probability(double x) { return std::clamp(in_domain(x, x >= -1e-12 && x - 1 <= 1e-12), 0.0, 1.0); }
double whole(double x) { return in_domain(x, x == std::floor(x)); }

Law placed(F family, double location, double scale, double a = 0, double b = 0) {
  return {family, in_domain(location, true), at_least_zero(scale), in_domain(a, true), in_domain(b, true)};
}
Law standard(F family, double a, double b = 0) { return placed(family, 0, 1, a, b); }
Law exponentiated(Law law) {
  law.exponentiated = true;
  return law;
}
Law normal_between(double p5, double p95) { return placed(F::Normal, (p5 + p95) / 2, (p95 - p5) / (2 * kZ95)); }
/// Where the mode lies between min and max.
double mode_share(Given x) { return x[0] == x[2] && x[1] == x[0] ? 0.5 : share_of_one((x[1] - x[0]) / (x[2] - x[0])); }
double failure_odds(double p) { return (1 - probability(p)) / positive(p); }

Law lognormal_of_moments(Given x) {
  const double variance = std::log1p(std::pow(at_least_zero(x[1]) / positive(x[0]), 2));
  return exponentiated(placed(F::Normal, std::log(x[0]) - variance / 2, std::sqrt(variance)));
}

Law gamma_of_moments(Given x) {
  if (at_least_zero(x[1]) == 0) return placed(F::Normal, positive(x[0]), 0);
  return placed(F::Gamma, 0, x[1] * x[1] / positive(x[0]), std::pow(x[0] / x[1], 2));
}

Law gumbel_of_moments(Given x) {
  const double scale = x[1] * std::sqrt(6.0) / std::numbers::pi;
  return placed(F::Gev, x[0] - std::numbers::egamma * scale, scale);
}

/// A name's first form is the positional one.
const std::vector<LawForm>& law_forms() {
  // clang-format off
  static const std::vector<LawForm> forms = {
    {"uniform", {{"min"}, {"max", 1}}, [](Given x) { return placed(F::Uniform, x[0], x[1] - x[0]); }},
    {"loguniform", {{"min"}, {"max"}},
     [](Given x) { return exponentiated(placed(F::Uniform, std::log(x[0]), std::log(x[1]) - std::log(x[0]))); }},
    {"randint", {{"min"}, {"max"}},
     [](Given x) { return placed(F::Integers, x[0], 1, positive(whole(x[1]) - whole(x[0]) + 1)); }},
    {"normal", {{"mean"}, {"sd", 1}}, [](Given x) { return placed(F::Normal, x[0], x[1]); }},
    {"normal", {{"p5"}, {"p95"}}, [](Given x) { return normal_between(x[0], x[1]); }},
    {"lognormal", {{"mu"}, {"sigma", 1}}, [](Given x) { return exponentiated(placed(F::Normal, x[0], x[1])); }},
    {"lognormal", {{"mean"}, {"sd"}}, lognormal_of_moments},
    {"lognormal", {{"p5"}, {"p95"}},
     [](Given x) { return exponentiated(normal_between(std::log(x[0]), std::log(x[1]))); }},
    {"exponential", {{"rate", 1}}, [](Given x) { return placed(F::Gpd, 0, 1 / positive(x[0])); }},
    {"exponential", {{"mean"}}, [](Given x) { return placed(F::Gpd, 0, x[0]); }},
    {"gamma", {{"shape"}, {"scale", 1}}, [](Given x) { return placed(F::Gamma, 0, x[1], positive(x[0])); }},
    {"gamma", {{"shape"}, {"rate"}}, [](Given x) { return placed(F::Gamma, 0, 1 / positive(x[1]), positive(x[0])); }},
    {"gamma", {{"mean"}, {"sd"}}, gamma_of_moments},
    {"beta", {{"a"}, {"b"}, {"min"}, {"max", 1}},
     [](Given x) { return placed(F::Beta, x[2], x[3] - x[2], positive(x[0]), positive(x[1])); }},
    {"triangular", {{"min"}, {"mode"}, {"max"}},
     [](Given x) { return placed(F::Triangular, x[0], x[2] - x[0], mode_share(x)); }},
    {"pert", {{"min"}, {"mode"}, {"max"}},
     [](Given x) { return placed(F::Beta, x[0], x[2] - x[0], 1 + 4 * mode_share(x), 5 - 4 * mode_share(x)); }},
    {"student_t", {{"df"}, {"loc"}, {"scale", 1}},
     [](Given x) { return placed(F::Student, x[1], x[2], positive(x[0])); }},
    {"chi_squared", {{"df"}}, [](Given x) { return placed(F::Gamma, 0, 2, positive(x[0]) / 2); }},
    {"noncentral_chi_squared", {{"df"}, {"nc"}},
     [](Given x) { return standard(F::NoncentralChiSquared, positive(x[0]), at_least_zero(x[1])); }},
    {"weibull", {{"shape"}, {"scale", 1}}, [](Given x) { return placed(F::Weibull, 0, x[1], positive(x[0])); }},
    {"pareto", {{"shape"}, {"scale", 1}},
     [](Given x) { return placed(F::Gpd, x[1], positive(x[1]) / positive(x[0]), 1 / x[0]); }},
    {"inverse_gaussian", {{"mean"}, {"shape"}},
     [](Given x) { return placed(F::InverseGaussian, 0, positive(x[0]), positive(x[1]) / x[0]); }},
    {"gumbel", {{"loc"}, {"scale", 1}}, [](Given x) { return placed(F::Gev, x[0], x[1]); }},
    {"gumbel", {{"mean"}, {"sd"}}, gumbel_of_moments},
    {"logistic", {{"loc"}, {"scale", 1}}, [](Given x) { return placed(F::Logistic, x[0], x[1]); }},
    {"laplace", {{"loc"}, {"scale", 1}}, [](Given x) { return placed(F::Laplace, x[0], x[1]); }},
    {"cauchy", {{"loc"}, {"scale", 1}}, [](Given x) { return placed(F::Cauchy, x[0], x[1]); }},
    {"gev", {{"loc"}, {"scale", 1}, {"shape"}}, [](Given x) { return placed(F::Gev, x[0], x[1], x[2]); }},
    {"gpd", {{"loc"}, {"scale", 1}, {"shape"}}, [](Given x) { return placed(F::Gpd, x[0], x[1], x[2]); }},
    {"bernoulli", {{"p"}}, [](Given x) { return standard(F::Binomial, 1, probability(x[0])); }},
    {"binomial", {{"n"}, {"p"}},
     [](Given x) { return standard(F::Binomial, at_least_zero(whole(x[0])), probability(x[1])); }},
    {"poisson", {{"mean"}}, [](Given x) { return standard(F::Poisson, at_least_zero(x[0])); }},
    {"geometric", {{"p"}}, [](Given x) { return standard(F::NegativeBinomial, 1, failure_odds(x[0])); }},
    {"negative_binomial", {{"n"}, {"p"}},
     [](Given x) { return standard(F::NegativeBinomial, positive(x[0]), failure_odds(x[1])); }},
    {"negative_binomial", {{"mean"}, {"dispersion"}},
     [](Given x) { return standard(F::NegativeBinomial, positive(x[1]), at_least_zero(x[0]) / x[1]); }},
  };
  // clang-format on
  return forms;
}

/// The positional arguments of the distributions that take vectors whole.
const std::map<std::string_view, std::vector<std::string_view>>& whole_forms() {
  static const std::map<std::string_view, std::vector<std::string_view>> forms = {
      {"categorical", {"weights", "values"}},
      {"empirical", {"data"}},
      {"multinomial", {"n", "p"}},
      {"multivariate_normal", {"mean", "cov"}},
      {"unit_vector", {"dimensions"}}};
  return forms;
}

std::optional<std::size_t> place_in(const LawForm& form, std::string_view argument) {
  if (argument == "lower") return kLowerPlace;
  if (argument == "upper") return kUpperPlace;
  for (std::size_t i = 0; i < form.arguments.size(); ++i) {
    if (form.arguments[i].name == argument) return i;
  }
  return std::nullopt;
}

/// Weights that are negative only by rounding become 0.
Vector without_rounding(std::span<const double> weights) {
  const double slack = 1e-12 * std::accumulate(weights.begin(), weights.end(), 0.0);
  Vector kept(weights.begin(), weights.end());
  std::ranges::replace_if(
      kept, [&](double weight) { return weight < 0 && weight >= -slack; }, 0.0);
  return kept;
}

/// The first index at which the running sum of the weights reaches that share of their total.
std::size_t weighted_index(std::span<const double> weights, double share) {
  long double total = 0;
  for (const double weight : weights) total += at_least_zero(weight);
  const long double target = share * positive(static_cast<double>(total));
  long double sum = 0;
  std::size_t index = 0;
  for (std::size_t i = 0; i < weights.size() && (sum == 0 || sum < target); ++i) {
    if (weights[i] > 0) index = i;
    sum += weights[i];
  }
  return index;
}

Value multinomial(double n, std::span<const double> weights, Random& random) {
  Vector rest(weights.size() + 1);
  for (std::size_t i = weights.size(); i-- > 0;) rest[i] = rest[i + 1] + at_least_zero(weights[i]);
  positive(rest[0]);
  at_least_zero(whole(n));
  Vector counts(weights.size());
  for (std::size_t i = 0; i < counts.size() && n > 0; ++i) {
    counts[i] = random.binomial(n, weights[i] / rest[i]);
    n -= counts[i];
  }
  return Value(std::move(counts));
}

}  // namespace

bool Distribution::exists(std::string_view name) {
  return whole_forms().contains(name) || std::ranges::count(law_forms(), name, &LawForm::name) > 0;
}

Distribution::Distribution(const Expr& call) : name_(call.name), arguments_(call.keywords) {
  arguments_.resize(call.args.size());
  const auto whole_form = whole_forms().find(name_);
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    if (!arguments_[i].empty()) continue;
    arguments_[i] = whole_form != whole_forms().end()
                        ? whole_form->second.at(i)
                        : std::ranges::find(law_forms(), name_, &LawForm::name)->arguments.at(i).name;
  }
  if (whole_form != whole_forms().end()) return;
  for (const LawForm& form : law_forms()) {
    if (form.name != name_) continue;
    places_.clear();
    for (const std::string& argument : arguments_) {
      if (const auto place = place_in(form, argument)) places_.push_back(*place);
    }
    form_ = &form;
    if (places_.size() == arguments_.size()) return;
  }
  throw InputError(call.at, "the reference simulator does not know this form of '" + name_ + "'");
}

Law Distribution::law(std::span<const Value> values, std::size_t element) const {
  LawForm::Arguments x = {0, 0, 0, 0, -kInfinity, kInfinity};
  for (std::size_t i = 0; i < form_->arguments.size(); ++i) x[i] = form_->arguments[i].unless_given;
  for (std::size_t i = 0; i < values.size(); ++i) x[places_[i]] = values[i][element];
  Law law = form_->convert(x);
  law.lower = x[kLowerPlace];
  law.upper = x[kUpperPlace];
  if (!(law.lower <= law.upper)) throw PathFailure("'lower' is not at most 'upper'");
  return law;
}

const Value* Distribution::find(std::span<const Value> values, std::string_view argument) const {
  const auto place = std::ranges::find(arguments_, argument);
  return place == arguments_.end() ? nullptr : &values[place - arguments_.begin()];
}

Value Distribution::choose(std::span<const Value> values, Random& random, std::optional<Level> level) const {
  const Value* weights = find(values, "weights");
  const Value* outcomes = find(values, weights ? "values" : "data");
  const Value* lower = find(values, "lower");
  const Value* upper = find(values, "upper");
  const std::size_t count = (weights ? weights : outcomes)->length();
  const auto outcome = [&](std::size_t i) { return outcomes ? outcomes->item(i) : static_cast<double>(i); };
  if (!level && !lower && !upper) {
    return outcome(weights ? weighted_index(without_rounding(weights->elements()), random.uniform())
                           : static_cast<std::size_t>(random.below(static_cast<double>(count))));
  }
  std::vector<std::pair<double, double>> kept;  // (outcome, weight)
  for (std::size_t i = 0; i < count; ++i) {
    const double x = outcome(i).number();
    if ((lower && x < lower->number()) || (upper && x > upper->number())) continue;
    kept.emplace_back(x, weights ? (*weights)[i] : 1);
  }
  if (level) std::ranges::sort(kept);
  if (level && level->side == Side::Above) std::ranges::reverse(kept);
  Vector kept_weights;
  for (const auto& entry : kept) kept_weights.push_back(entry.second);
  return kept[weighted_index(without_rounding(kept_weights), level ? level->p : random.uniform())].first;
}

std::optional<Distribution::Function> Distribution::function_named(std::string_view name) {
  if (name == "cdf") return Function::Cdf;
  if (name == "ppf") return Function::Ppf;
  return name == "log_density" ? std::optional(Function::LogDensity) : std::nullopt;
}

double Distribution::function_of_items(Function function, std::span<const Value> values, double x) const {
  Random unused;
  if (function == Function::Ppf) return choose(values, unused, Level{probability(x)}).number();
  const Value *weights = find(values, "weights"), *outcomes = find(values, weights ? "values" : "data");
  const Value *lower = find(values, "lower"), *upper = find(values, "upper");
  double all = 0, counted = 0;
  for (std::size_t i = 0; i < (weights ? weights : outcomes)->size(); ++i) {
    const double outcome = outcomes ? (*outcomes)[i] : static_cast<double>(i), weight = weights ? (*weights)[i] : 1;
    if ((lower && outcome < lower->number()) || (upper && outcome > upper->number())) continue;
    all += weight;
    if (outcome == x || (outcome < x && function == Function::Cdf)) counted += weight;
  }
  return function == Function::Cdf ? counted / all : std::log(counted / all);
}

Value Distribution::function_at(Function function, std::span<const Value> values) const {
  const Value& point = values.back();
  values = values.first(values.size() - 1);
  if (name_ == "multivariate_normal") {
    const Value& covariance = *find(values, "cov");
    const Value deviation = operate(Operator::Subtract, point, *find(values, "mean")),
                factor = lower_factor(covariance);
    double sum = operate(Operator::MatMul, deviation, solved(covariance, deviation)).number();
    for (std::size_t i = 0; i < factor.size(); i += factor.length() + 1)
      sum += std::log(2 * std::numbers::pi * factor[i] * factor[i]);
    return -sum / 2;
  }
  if (!is_elementwise()) return elementwise(point, [&](double x) { return function_of_items(function, values, x); });
  const Value* shape = &point;
  for (const Value& argument : values) shape = &wider(*shape, argument);
  return tabulate(*shape, [&](std::size_t i) {
    const Law one = law(values, i);
    if (function == Function::Ppf) return one.quantile({probability(point[i])});
    return function == Function::Cdf ? one.cdf(point[i]) : one.log_density(point[i]);
  });
}

Value Distribution::whole_shape(std::span<const Value> values) const {
  if (name_ == "multinomial") return *find(values, "p");
  if (name_ == "multivariate_normal") return find(values, "cov")->item(0);
  if (name_ == "unit_vector") return Value(Vector(std::lround(values[0].number())));
  const Value* outcomes = find(values, name_ == "empirical" ? "data" : "values");
  return outcomes ? outcomes->item(0) : 0;
}

Value Distribution::sample_whole(std::span<const Value> values, Random& random, std::optional<Level> level) const {
  if (name_ == "multinomial")
    return multinomial(find(values, "n")->number(), without_rounding(find(values, "p")->elements()), random);
  if (name_ == "multivariate_normal") {
    const Value& covariance = *find(values, "cov");
    const Value deviations(Cholesky(covariance).correlated_normals(random));
    return operate(Operator::Add, *find(values, "mean"), deviations);
  }
  if (name_ == "unit_vector") {
    Vector direction(std::lround(values[0].number()));
    for (double& x : direction) x = random.normal();
    const double length = std::sqrt(std::inner_product(direction.begin(), direction.end(), direction.begin(), 0.0));
    for (double& x : direction) x /= length;
    return Value(std::move(direction));
  }
  return choose(values, random, level);
}

}  // namespace mcsim::reference
