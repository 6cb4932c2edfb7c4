// mean(X) and its kin are written out in terms of the means of moments. What results is the one output of a static
// model whose inputs are those means and the quantiles, so the ordinary lowering checks it and gives it the whole
// language.
#include "models/estimators/derived.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>

#include "models/estimators/formula.hpp"
#include "models/lower/outputs/derived_calls.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

Expr binary(Expr a, Operator op, Expr b) {
  Expr result{.kind = Expr::Kind::Binary, .at = a.at, .ops = {op}};
  result.args.push_back(std::move(a));
  result.args.push_back(std::move(b));
  return result;
}

template <class Entry>
const Entry* named(const std::vector<Entry>& entries, const std::string& name) {
  const auto found = std::ranges::find(entries, name, &Entry::name);
  return found == entries.end() ? nullptr : &*found;
}

Expr list_of(std::vector<Expr> items, const Position& at) {
  return {.kind = Expr::Kind::List, .at = at, .args = std::move(items)};
}

Expr element_of(Expr whole, Expr index) {
  Expr result{.kind = Expr::Kind::Index, .at = whole.at};
  result.args.push_back(std::move(whole));
  result.args.push_back(std::move(index));
  return result;
}

class DerivedEntry {
 public:
  DerivedEntry(const Model& model, const std::vector<OutputLayout>& outputs, DerivedPlanner& moments)
      : model_(model), outputs_(outputs), moments_(moments) {}

  /// Adds a plan for each element.
  void plan(const Derived& entry, std::vector<DerivedPlan>& plans) {
    constexpr int kMostElements = 1000;
    Model model{.at = model_.at, .parameters = model_.parameters, .tables = model_.tables};
    model.functions = model_.functions;
    model.outputs.push_back({{entry.name, entry.at}, entry_written_out(entry)});
    model.outputs[0].expect = entry.expect;
    std::vector<double> typical;
    for (const Input& input : inputs_) {
      const Expr draw{.kind = Expr::Kind::Call, .at = entry.at, .name = unhidden_draw()};
      model.inputs.push_back({{input_name(typical.size()), entry.at}, draw});
      typical.push_back(input.typical * (1 + 1e-3 * static_cast<double>(typical.size())));
    }
    LoweredModel lowered = lower(model);
    if (lowered.program.sites.size() != inputs_.size()) {
      throw InputError(entry.at, fmt::format("derived '{}' draws a random number", entry.name),
                       "draw in an output, and take its mean here");
    }
    if (inputs_.empty()) {
      throw InputError(entry.at, fmt::format("derived '{}' uses no output", entry.name),
                       "a function of parameters alone belongs under parameters");
    }
    if (lowered.program.columns > kMostElements) {
      throw InputError(entry.at, fmt::format("derived '{}' has {} elements; the limit is {}", entry.name,
                                             lowered.program.columns, kMostElements));
    }
    const auto formula = std::make_shared<const Formula>(std::move(lowered.program), std::move(typical));
    for (const OutputLayout& element : lowered.outputs) {
      if (named(plans, element.name) != nullptr)
        throw InputError(entry.at, fmt::format("two derived values are named '{}'", element.name));
      plans.push_back(plan_of(formula, element));
    }
  }

 private:
  /// This is the mean of a column of the program, or else a level.
  struct Input {
    int column = 0;
    std::optional<DerivedPlan::Level> level;
    double typical = 1;
  };

  /// One time of one element of an output.
  struct Part {
    const OutputLayout* output;
    int column;
  };

  /// These are the parts that an argument names, and the index that picks one of them if it is no plain number.
  struct Subject {
    std::vector<Part> parts;
    bool is_vector = false;
    std::optional<Expr> index;
  };

  static std::string input_name(std::size_t input) { return fmt::format("estimate {}", input); }

  DerivedPlan plan_of(const std::shared_ptr<const Formula>& formula, const OutputLayout& element) const {
    DerivedPlan plan{element.name};
    const int column = element.first_column;
    for (const std::size_t input : formula->inputs_of(column)) {
      if (!inputs_[input].level) plan.quantities.push_back({inputs_[input].column});
    }
    std::vector<std::size_t> places;  // Each of the formula's inputs has this place among the means and the levels.
    for (std::size_t means = 0; const std::size_t input : formula->inputs_of(column)) {
      places.push_back(inputs_[input].level ? plan.quantities.size() + plan.levels.size() : means++);
      if (const auto& level = inputs_[input].level) plan.levels.push_back(*level);
    }
    plan.value = [formula, column, places](std::span<const double> estimates) {
      std::vector<double> values;
      values.reserve(places.size());
      for (const std::size_t place : places) values.push_back(estimates[place]);
      return formula->value(column, values);
    };
    return plan;
  }

  /// A draw only holds an input's place, but a name of the user's must not hide it.
  const char* unhidden_draw() const { return is_own_name("uniform") ? "normal" : "uniform"; }

  bool is_own_name(const std::string& name) const {
    return named(model_.parameters, name) != nullptr || named(model_.functions, name) != nullptr ||
           named(model_.tables, name) != nullptr;
  }

  Expr entry_written_out(const Derived& entry) {
    constexpr int kMostUses = 200;
    if (std::ranges::count(open_, &entry) > 0) {
      throw InputError(entry.at, fmt::format("derived '{}' depends on itself", entry.name));
    }
    if (++uses_ > kMostUses) {
      throw InputError(entry.at, fmt::format("derived entries use each other over {} times", kMostUses));
    }
    open_.push_back(&entry);
    Expr result = written_out(entry.value);
    open_.pop_back();
    return result;
  }

  Expr written_out(const Expr& expr) {
    if (is_statistic(expr)) return statistic(expr);
    if (expr.kind == Expr::Kind::Name && !is_own_name(expr.name) && std::ranges::count(bound_, expr.name) == 0) {
      if (named(model_.outputs, expr.name) != nullptr) {
        throw InputError(expr.at,
                         fmt::format("'{}' is an output, which has a value on each path, and a derived value is a "
                                     "function of means",
                                     expr.name),
                         fmt::format("write mean({})", expr.name));
      }
      if (const Derived* other = named(model_.derived, expr.name)) return entry_written_out(*other);
      for (const auto* section : {&model_.inputs, &model_.state, &model_.lets}) {
        if (named(*section, expr.name) == nullptr) continue;
        throw InputError(expr.at,
                         fmt::format("a derived value reads parameters and outputs, and '{}' is neither", expr.name),
                         fmt::format("make it an output, and write mean({})", expr.name));
      }
    }
    Expr result{expr.kind, expr.at, expr.number, expr.name, expr.ops, {}, expr.keywords};
    if (expr.kind == Expr::Kind::Comprehension) bound_.push_back(expr.name);
    for (const Expr& argument : expr.args) result.args.push_back(written_out(argument));
    if (expr.kind == Expr::Kind::Comprehension) bound_.pop_back();
    return result;
  }

  static const Expr& without_index(const Expr& expr) { return expr.kind == Expr::Kind::Index ? expr.args[0] : expr; }

  bool is_statistic(const Expr& call) const {
    constexpr std::array kNames = {"mean", "var", "sd", "cov", "corr"};
    if (is_level_call(model_, call)) return true;
    if (call.kind != Expr::Kind::Call || std::ranges::count(kNames, call.name) == 0) return false;
    const std::string subject = call.args.empty() ? "" : without_index(call.args[0]).name;
    if (named(model_.outputs, subject) != nullptr) return true;
    if (is_own_name(call.name) && named(model_.parameters, call.name) == nullptr) return false;
    // mean and sd also reduce a vector of parameters or of derived values.
    const bool reduces = (call.name == "mean" || call.name == "sd") && call.args.size() == 1;
    return !reduces ||
           !(is_own_name(subject) || named(model_.derived, subject) != nullptr || has_statistic(call.args[0]));
  }

  bool has_statistic(const Expr& expr) const {
    return is_statistic(expr) || std::ranges::any_of(expr.args, [&](const Expr& part) { return has_statistic(part); });
  }

  Subject subject_of(const Expr& argument, const Expr& call) {
    const Expr& base = without_index(argument);
    if (base.kind != Expr::Kind::Name) {
      throw InputError(argument.at, fmt::format("{}() here takes the name of an output", call.name),
                       "make this expression an output of its own");
    }
    Subject subject;
    std::string name = base.name;
    for (std::size_t i = 1; &base != &argument && i < argument.args.size(); ++i) {
      const Expr& index = argument.args[i];
      if (index.kind == Expr::Kind::Number && named(outputs_, name) == nullptr) {
        name += fmt::format("[{}]", index.number);
      } else if (i + 1 == argument.args.size()) {
        subject.index = written_out(index);
      } else {
        throw InputError(index.at, "only an output's last index may be more than a plain number here");
      }
    }
    for (const OutputLayout& output : outputs_) {
      const bool is_element = output.name.starts_with(name + "[") && entry_of(model_, output).name == base.name;
      if (output.name != name && !is_element) continue;
      if (is_element && (!output.times.empty() || output.name.find('[', name.size() + 1) != std::string::npos)) {
        throw InputError(argument.at, fmt::format("output '{}' has two dimensions", name),
                         fmt::format("name a part, such as {}[0]", name));
      }
      subject.is_vector = is_element || !output.times.empty();
      for (int i = 0; i < output.columns(); ++i) subject.parts.push_back({&output, output.first_column + i});
    }
    if (subject.index && !subject.is_vector && !subject.parts.empty()) {
      throw InputError(argument.at, fmt::format("output '{}' is one number, so it takes no index", name));
    }
    if (subject.index && subject.index->kind == Expr::Kind::Number &&
        subject.index->number < static_cast<double>(subject.parts.size()) &&
        subject.index->number == static_cast<int>(subject.index->number)) {
      return {{subject.parts[static_cast<std::size_t>(subject.index->number)]}};
    }
    if (!subject.parts.empty()) return subject;
    std::vector<std::string> names;
    for (const OutputLayout& layout : outputs_) names.push_back(layout.name);
    throw InputError(argument.at, fmt::format("unknown output '{}'", name), did_you_mean(name, names));
  }

  Expr estimate_of(const Input& input, const Position& at) {
    const auto is_same = [&](const Input& other) { return other.column == input.column && other.level == input.level; };
    const std::size_t place = std::ranges::find_if(inputs_, is_same) - inputs_.begin();
    if (place == inputs_.size()) inputs_.push_back(input);
    return {.kind = Expr::Kind::Name, .at = at, .name = input_name(place)};
  }

  /// Gives a list if the subject is a vector, or the element of that list which its index picks.
  template <class Each>
  static Expr over(const Subject& subject, const Position& at, const Each& each) {
    std::vector<Expr> items;
    items.reserve(subject.parts.size());
    for (const Part& part : subject.parts) items.push_back(each(part));
    if (!subject.is_vector) return std::move(items[0]);
    return subject.index ? element_of(list_of(std::move(items), at), *subject.index) : list_of(std::move(items), at);
  }

  Expr statistic(const Expr& call) {
    const bool of_pair = call.name == "cov" || call.name == "corr", of_level = is_level_call(model_, call);
    const bool has_keyword = std::ranges::any_of(call.keywords, [](const std::string& word) { return !word.empty(); });
    if (call.args.size() != (of_pair || of_level ? 2U : 1U) || has_keyword) {
      throw InputError(call.at, fmt::format("{}() takes {}", call.name,
                                            of_pair    ? "two outputs"
                                            : of_level ? "an output and a probability"
                                                       : "one output"));
    }
    const Subject first = subject_of(call.args[0], call);
    if (of_level) return over(first, call.at, [&](const Part& part) { return levels_of(call, part); });
    if (!of_pair) return over(first, call.at, [&](const Part& part) { return moments_of(call, part, part); });
    const Subject second = subject_of(call.args[1], call);
    if (!first.is_vector || !second.is_vector || first.index || second.index) {
      return over(first, call.at, [&](const Part& x) {
        return over(second, call.at, [&](const Part& y) { return moments_of(call, x, y); });
      });
    }
    if (first.parts.size() != second.parts.size()) {
      throw InputError(call.at, fmt::format("the sizes differ: {} and {}", first.parts.size(), second.parts.size()));
    }
    return over(first, call.at,
                [&](const Part& x) { return moments_of(call, x, second.parts[&x - first.parts.data()]); });
  }

  Expr levels_of(const Expr& call, const Part& part) {
    using Kind = DerivedPlan::Level::Kind;
    const Kind kind = call.name == "quantile"    ? Kind::Quantile
                      : call.name == "tail_mean" ? Kind::TailMean
                                                 : Kind::LowerTailMean;
    const std::vector<const Expr*> calls = level_calls(model_, without_index(call.args[0]).name);
    const std::size_t place = std::ranges::find(calls, &call) - calls.begin();
    std::vector<Expr> items;
    for (const double p : part.output->requests.derived_levels.at(place)) {
      items.push_back(estimate_of({.level = DerivedPlan::Level{kind, part.column, p}}, call.at));
    }
    return items.size() == 1 && call.args[1].kind != Expr::Kind::List ? std::move(items[0])
                                                                      : list_of(std::move(items), call.at);
  }

  Expr moments_of(const Expr& call, const Part& one, const Part& other) {
    const OutputLayout &first = *one.output, &second = *other.output;
    const int x = one.column, y = other.column;
    const bool conditional = entry_of(model_, first).given || entry_of(model_, second).given;
    const auto raw = [&](const Moment& moment) {
      const bool is_signed = moment.x_power == 1 || moment.y_power == 1;
      return estimate_of({.column = moments_.column_of(moment, call.at), .typical = is_signed ? 0.1 : 1}, call.at);
    };
    const auto mean = [&](const Moment& moment) {
      Expr sum = raw(moment);
      return conditional ? binary(std::move(sum), Operator::Divide, raw({x, y, 0, 0})) : sum;
    };
    if (call.name == "mean") {
      if (!conditional) return estimate_of({moments_.column_of_mean(x)}, call.at);
      return binary({.at = call.at, .number = moments_.centre(x)}, Operator::Add, mean({x, x, 1, 0}));
    }
    const auto central = [&](const Moment& product, const Moment& a, const Moment& b) {
      Expr second_moment = mean(product);
      Expr first_moment = mean(a);
      return binary(std::move(second_moment), Operator::Subtract,
                    binary(std::move(first_moment), Operator::Multiply, mean(b)));
    };
    const auto variance = [&](const Moment& a) { return central({x, y, 2 * a.x_power, 2 * a.y_power}, a, a); };
    // An operator, since a name of the user's may hide sqrt.
    const auto sd = [&](const Moment& a) {
      return binary(variance(a), Operator::Power, {.at = call.at, .number = 0.5});
    };
    const Moment dx{x, y, 1, 0};
    const Moment dy{x, y, 0, 1};
    if (call.args.size() == 1) return call.name == "var" ? variance(dx) : sd(dx);
    Expr result = central({x, y, 1, 1}, dx, dy);
    if (call.name == "cov") return result;
    for (const Moment& a : {dx, dy}) result = binary(std::move(result), Operator::Divide, sd(a));
    return result;
  }

  const Model& model_;
  const std::vector<OutputLayout>& outputs_;
  DerivedPlanner& moments_;
  std::vector<Input> inputs_;
  std::vector<const Derived*> open_;
  std::vector<std::string> bound_;
  int uses_ = 0;
};

}  // namespace

Value emit_moment(Composition& path, const Moment& moment, int run, int offset) {
  ir::Builder& builder = path.builder();
  const Value x = path.recorded(run, moment.x) - builder.parameter(moment.x_centre);
  const Value y = path.recorded(run, moment.y) - builder.parameter(moment.y_centre);
  Value product = 1, tangent = 0;
  for (int i = 0; i < moment.x_power + moment.y_power; ++i) {
    const bool is_x = i < moment.x_power;
    if (offset != 0)
      tangent = tangent * (is_x ? x : y) + product * path.recorded(run, (is_x ? moment.x : moment.y) + offset);
    product = product * (is_x ? x : y);
  }
  return select(compute(ir::Op::Unordered, {x, y}), 0, offset != 0 ? tangent : product);
}

DerivedPlanner::DerivedPlanner(const Model& model, const std::vector<OutputLayout>& outputs, Composition& path)
    : outputs_(outputs), path_(path), pilot_(model.derived.empty() ? Pilot() : run_pilot(path.run(0), 1024)) {}

std::vector<DerivedPlan> DerivedPlanner::plan(const Model& model) {
  std::vector<DerivedPlan> plans;
  for (const Derived& entry : model.derived) DerivedEntry(model, outputs_, *this).plan(entry, plans);
  return plans;
}

double DerivedPlanner::centre(int column) const {
  std::vector<double> values = counted_values(pilot_, column);
  std::ranges::sort(values);
  return values.empty() ? 0 : values[values.size() / 2];
}

int DerivedPlanner::column_of(Moment moment, const Position& at) {
  const auto [entry, is_new] = columns_.try_emplace({moment.x, moment.y, moment.x_power, moment.y_power});
  if (!is_new) return entry->second;
  moment.x_centre = centre(moment.x);
  moment.y_centre = centre(moment.y);
  const int weight = weighted_ != nullptr ? weighted_->model.weight_column : -1;
  entry->second = path_.add_columns(1, at, [&path = path_, moment, weight](Value) {
    const Value plain = emit_moment(path, moment), value = weight < 0 ? plain : plain * path.recorded(0, weight);
    path.builder().fail_if(!is_finite(value), "an output is too large for its square to be a finite number");
    return value;
  });
  moments_[entry->second] = moment;
  return entry->second;
}

Moment DerivedPlanner::moment_in(int column) const {
  const auto found = moments_.find(column);
  return found != moments_.end() ? found->second : Moment{column, column, 1, 0};
}

double DerivedPlanner::scale_of(int column) const {
  constexpr double kShareOfSpread = 0.02;
  const Moment moment = moment_in(column);
  double scale = moment.x_power + moment.y_power > 0 ? kShareOfSpread : 0;
  for (int i = 0; i < moment.x_power + moment.y_power; ++i)
    scale *= mean_deviation(counted_values(pilot_, i < moment.x_power ? moment.x : moment.y));
  return scale;
}

const Output& entry_of(const Model& model, const OutputLayout& output) {
  if (const Output* whole = named(model.outputs, output.name)) return *whole;
  return *std::ranges::find_if(model.outputs,
                               [&](const Output& entry) { return output.name.starts_with(entry.name + "["); });
}

}  // namespace mcsim::estimators
