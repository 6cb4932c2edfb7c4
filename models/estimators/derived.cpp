// mean(X) and its kin are written out in terms of the means of moments. What results is the one output of a static
// model whose inputs are those means, so the ordinary lowering checks it and gives it the whole language.
#include "models/estimators/derived.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <utility>

#include "models/estimators/pilot.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

/// (x - centre of x)^x_power * (y - centre of y)^y_power on the paths that count both columns, and 0 on the others.
struct Moment {
  int x = 0, y = 0;
  int x_power = 0, y_power = 0;
  auto operator<=>(const Moment&) const =
      default;  // NOLINT(modernize-use-nullptr): it sees the 0 that <=> compares with
};

class MomentColumns {
 public:
  explicit MomentColumns(Composition& path) : path_(path), pilot_(run_pilot(path.run(0), 1024)) {}

  /// A typical value. Any would give the same estimate, but for rounding.
  double centre(int column) const {
    std::vector<double> values = counted_values(pilot_, column);
    std::ranges::sort(values);
    return values.empty() ? 0 : values[values.size() / 2];
  }

  int column_of(const Moment& moment, const Position& at) {
    if (const auto found = columns_.find(moment); found != columns_.end()) return found->second;
    const auto formula = [&path = path_, moment, x_centre = centre(moment.x), y_centre = centre(moment.y)](Value) {
      ir::Builder& builder = path.builder();
      const Value x = path.recorded(0, moment.x) - builder.parameter(x_centre);
      const Value y = path.recorded(0, moment.y) - builder.parameter(y_centre);
      Value product = 1;
      for (int i = 0; i < moment.x_power + moment.y_power; ++i) product = product * (i < moment.x_power ? x : y);
      const Value value = select(compute(ir::Op::Unordered, {x, y}), 0, product);
      builder.fail_if(!is_finite(value), "an output is too large for its square to be a finite number");
      return value;
    };
    return columns_[moment] = path_.add_columns(1, at, formula);
  }

 private:
  Composition& path_;
  Pilot pilot_;
  std::map<Moment, int> columns_;
};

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

/// Runs the program of a static model with numbers in the place of its draws.
double value_at(ir::Program program, std::span<const double> means) {
  std::size_t next = 0;
  ir::for_each_statement(program.init, [&](ir::Statement& s) {
    if (s.kind != ir::Statement::Kind::Draw) return;
    s = {.op = ir::Op::Parameter, .result = s.result, .operands = {{.number = means[next++]}}};
  });
  const ir::PathResult result = ir::Evaluator(program).run_path(0, 0);
  return result.failure ? std::numeric_limits<double>::quiet_NaN() : result.columns[0];
}

class DerivedEntry {
 public:
  DerivedEntry(const Model& model, const std::vector<OutputLayout>& outputs, MomentColumns& moments)
      : model_(model), outputs_(outputs), moments_(moments) {}

  DerivedPlan plan(const Definition& entry) {
    Model formula{.at = model_.at, .parameters = model_.parameters, .tables = model_.tables};
    formula.functions = model_.functions;
    formula.outputs.push_back({{entry.name, entry.at}, entry_written_out(entry)});
    DerivedPlan plan{entry.name};
    for (const int column : columns_) {
      const Expr draw{.kind = Expr::Kind::Call, .at = entry.at, .name = unhidden_draw()};
      formula.inputs.push_back({{input_name(column), entry.at}, draw});
      plan.quantities.push_back({column});
    }
    LoweredModel lowered = lower(formula);
    if (lowered.program.sites.size() != columns_.size()) {
      throw InputError(entry.at, fmt::format("derived '{}' draws a random number", entry.name),
                       "draw in an output, and take its mean here");
    }
    if (lowered.program.columns != 1) {
      throw InputError(entry.at, fmt::format("derived '{}' must be one number", entry.name),
                       "give each element an entry of its own");
    }
    if (columns_.empty()) {
      throw InputError(entry.at, fmt::format("derived '{}' uses no output", entry.name),
                       "a function of parameters alone belongs under parameters");
    }
    plan.value = [program = std::move(lowered.program)](std::span<const double> means) {
      return value_at(program, means);
    };
    return plan;
  }

 private:
  static std::string input_name(int column) { return fmt::format("mean of column {}", column); }

  /// A draw only holds an input's place, but a name of the user's must not hide it.
  const char* unhidden_draw() const { return is_own_name("uniform") ? "normal" : "uniform"; }

  bool is_own_name(const std::string& name) const {
    return named(model_.parameters, name) != nullptr || named(model_.functions, name) != nullptr ||
           named(model_.tables, name) != nullptr;
  }

  Expr entry_written_out(const Definition& entry) {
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
      if (const Definition* other = named(model_.derived, expr.name)) return entry_written_out(*other);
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
    if (call.kind != Expr::Kind::Call || std::ranges::count(kNames, call.name) == 0) return false;
    const std::string subject = call.args.empty() ? "" : without_index(call.args[0]).name;
    if (named(model_.outputs, subject) != nullptr) return true;
    // The user's own function, or the mean of a vector of parameters.
    return !is_own_name(call.name) && (call.name != "mean" || !is_own_name(subject));
  }

  const OutputLayout& output_named_by(const Expr& argument, const Expr& call) const {
    const Expr& base = without_index(argument);
    if (base.kind != Expr::Kind::Name) {
      throw InputError(argument.at, fmt::format("{}() here takes the name of an output", call.name),
                       "make this expression an output of its own");
    }
    std::string name = base.name;
    for (std::size_t i = 1; i < argument.args.size(); ++i) {
      const Expr& index = argument.args[i];
      if (index.kind != Expr::Kind::Number) throw InputError(index.at, "an output's index must be a plain number here");
      name += fmt::format("[{}]", index.number);
    }
    const OutputLayout* output = named(outputs_, name);
    if (output != nullptr && output->times.empty()) return *output;
    if (output != nullptr) {
      throw InputError(argument.at, fmt::format("output '{}' is a series, and {}() takes one value", name, call.name),
                       "add an output that is at(x, time)");
    }
    if (name == base.name && named(model_.outputs, name) != nullptr) {
      throw InputError(argument.at, fmt::format("output '{}' has several elements", name),
                       fmt::format("name one, such as {}[0]", name));
    }
    std::vector<std::string> names;
    for (const OutputLayout& layout : outputs_) names.push_back(layout.name);
    throw InputError(argument.at, fmt::format("unknown output '{}'", name), did_you_mean(name, names));
  }

  Expr mean_of_column(int column, const Position& at) {
    if (std::ranges::count(columns_, column) == 0) columns_.push_back(column);
    return {.kind = Expr::Kind::Name, .at = at, .name = input_name(column)};
  }

  Expr statistic(const Expr& call) {
    const bool of_pair = call.name == "cov" || call.name == "corr";
    const bool has_keyword = std::ranges::any_of(call.keywords, [](const std::string& word) { return !word.empty(); });
    if (call.args.size() != (of_pair ? 2U : 1U) || has_keyword) {
      throw InputError(call.at, fmt::format("{}() takes {}", call.name, of_pair ? "two outputs" : "one output"));
    }
    const OutputLayout& first = output_named_by(call.args.front(), call);
    const OutputLayout& second = output_named_by(call.args.back(), call);
    const int x = first.first_column;
    const int y = second.first_column;
    const bool conditional = entry_of(model_, first).given || entry_of(model_, second).given;
    const auto raw = [&](const Moment& moment) { return mean_of_column(moments_.column_of(moment, call.at), call.at); };
    const auto mean = [&](const Moment& moment) {
      Expr sum = raw(moment);
      return conditional ? binary(std::move(sum), Operator::Divide, raw({x, y, 0, 0})) : sum;
    };
    if (call.name == "mean") {
      if (!conditional) return mean_of_column(x, call.at);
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
    if (!of_pair) return call.name == "var" ? variance(dx) : sd(dx);
    Expr result = central({x, y, 1, 1}, dx, dy);
    if (call.name == "cov") return result;
    for (const Moment& a : {dx, dy}) result = binary(std::move(result), Operator::Divide, sd(a));
    return result;
  }

  const Model& model_;
  const std::vector<OutputLayout>& outputs_;
  MomentColumns& moments_;
  std::vector<int> columns_;  // one for each input of the formula
  std::vector<const Definition*> open_;
  std::vector<std::string> bound_;
  int uses_ = 0;
};

}  // namespace

std::vector<DerivedPlan> plan_derived(const Model& model, const std::vector<OutputLayout>& outputs, Composition& path) {
  std::vector<DerivedPlan> plans;
  if (model.derived.empty()) return plans;
  MomentColumns moments(path);
  for (const Definition& entry : model.derived) plans.push_back(DerivedEntry(model, outputs, moments).plan(entry));
  return plans;
}

const Output& entry_of(const Model& model, const OutputLayout& output) {
  if (const Output* whole = named(model.outputs, output.name)) return *whole;
  return *std::ranges::find_if(model.outputs,
                               [&](const Output& entry) { return output.name.starts_with(entry.name + "["); });
}

}  // namespace mcsim::estimators
