#include "models/distributions/forms.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mcsim::distributions {
namespace {

bool is_bound(std::string_view name) { return name == "lower" || name == "upper"; }

bool takes(const Form& form, std::string_view name) {
  return is_bound(name) ? !form.vector : std::ranges::count(form.parameters, name, &Parameter::name) > 0;
}

/// Lists the forms for a message, as in "gamma(shape=, scale=), gamma(shape=, rate=) or gamma(mean=, sd=)".
std::string spelled_forms(std::string_view name) {
  std::vector<std::string> spelled;
  for (const Form& form : all_forms()) {
    if (form.name != name) continue;
    std::string list;
    for (const Parameter& parameter : form.parameters) {
      const bool named = form.passing == Form::Passing::Named || parameter.is_optional;
      const std::string item = fmt::format("{}{}{}", list.empty() ? "" : ", ", parameter.name, named ? "=" : "");
      list += parameter.is_optional ? "[" + item + "]" : item;
    }
    spelled.push_back(fmt::format("{}({})", name, list));
  }
  std::string text;
  for (std::size_t i = 0; i < spelled.size(); ++i) {
    text += (i == 0 ? "" : i + 1 < spelled.size() ? ", " : " or ") + spelled[i];
  }
  return text;
}

struct Match {
  const Form* form;
  std::vector<std::string> names;
};

std::optional<Match> matched(const Form& form, const Expr& call) {
  std::vector<std::string> names = call.keywords;
  names.resize(call.args.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) {
      if (form.passing == Form::Passing::Named || i >= form.parameters.size()) return {};
      names[i] = form.parameters[i].name;
    }
  }
  const auto fits = [&](const std::string& name) { return takes(form, name) && std::ranges::count(names, name) == 1; };
  const auto is_met = [&](const Parameter& p) { return p.is_optional || std::ranges::count(names, p.name) > 0; };
  if (!std::ranges::all_of(names, fits) || !std::ranges::all_of(form.parameters, is_met)) return {};
  return Match{&form, std::move(names)};
}

/// Explains why a call fits no form.
std::string misfit(const Expr& call, const std::vector<const Form*>& forms) {
  for (const std::string& keyword : call.keywords) {
    if (!keyword.empty() && std::ranges::none_of(forms, [&](const Form* form) { return takes(*form, keyword); })) {
      return fmt::format("{} has no argument '{}'", call.name, keyword);
    }
  }
  const bool has_positional = !call.args.empty() && (call.keywords.empty() || call.keywords[0].empty());
  if (has_positional && !forms.empty() && forms[0]->passing == Form::Passing::Named) {
    return fmt::format("the arguments of {} must be named, since there are several conventions", call.name);
  }
  return fmt::format("these arguments fit no form of {}", call.name);
}

Match match(const Expr& call) {
  std::vector<const Form*> forms;
  for (const Form& form : all_forms()) {
    if (form.name != call.name) continue;
    if (std::optional<Match> found = matched(form, call)) return *found;
    forms.push_back(&form);
  }
  throw InputError(call.at, misfit(call, forms), "write " + spelled_forms(call.name));
}

/// Returns a Flag that says whether x is in the domain, which a NaN never is, and the domain's rule in words.
std::pair<Value, std::string_view> is_within(Domain domain, Value x) {
  switch (domain) {
    case Domain::NotNegative:
      return {(x >= 0.0) & (x < kInfinity), "finite and at least 0"};
    case Domain::Positive:
      return {(x > 0.0) & (x < kInfinity), "finite and above 0"};
    case Domain::Probability:
      return {(x >= 0.0) & (x <= 1.0), "between 0 and 1"};
    case Domain::Whole:
      return {equal(floor(x), x) & is_finite(x), "a whole number"};
    case Domain::Count:
      return {equal(floor(x), x) & (x >= 0.0) & (x < kInfinity), "a whole number, at least 0"};
    default:
      return {is_finite(x), "a finite number"};
  }
}

}  // namespace

const std::vector<Form>& all_forms() {
  static const std::vector<Form> forms = [] {
    std::vector<Form> all;
    for (const auto& family : {continuous_forms(), count_forms(), choice_forms(), vector_forms()}) {
      all.insert(all.end(), family.begin(), family.end());
    }
    return all;
  }();
  return forms;
}

Value snapped_probability(Value p) {
  const Value inside = clamp(p, 0.0, 1.0);
  // A valid p is passed on as it is, so that its derivative is whole at the ends too.
  const Value miss = abs(p - inside);
  return select((miss > 0.0) & (miss <= kProbabilitySlack), inside, p);
}

Call::Call(ir::Builder& builder, const Expr& call, const std::vector<Tensor>& arguments)
    : builder(builder), at_(call.at) {
  const Match found = match(call);
  form = found.form;
  for (std::size_t i = 0; i < arguments.size(); ++i) arguments_.emplace(found.names[i], arguments[i]);
  const auto require_number = [&](std::string_view name) {
    if (!has(name) || tensor(name).is_scalar()) return;
    refuse(fmt::format("{} must be a number here, not {}", name, describe(tensor(name).shape())));
  };
  for (const Parameter& parameter : form->parameters) {
    if (parameter.domain == Domain::AnyTensor || !has(parameter.name)) continue;
    require_number(parameter.name);
    if (parameter.domain == Domain::Probability) {
      arguments_.find(parameter.name)->second = snapped_probability((*this)[parameter.name]);
    }
    const auto [holds, rule] = is_within(parameter.domain, (*this)[parameter.name]);
    require(holds, fmt::format("{} must be {}", parameter.name, rule), {parameter.name});
  }
  require_number("lower");
  require_number("upper");
  if (is_truncated()) require(lower() <= upper(), "lower must be at most upper", {"lower", "upper"});
}

void Call::require(Value flag, std::string_view rule, const std::vector<std::string_view>& shown) const {
  std::vector<ir::Witness> witnesses;
  for (const std::string_view name : shown) {
    if (has(name)) witnesses.push_back({std::string(name), (*this)[name]});
  }
  builder.fail_if(!flag, fmt::format("{}: {}", form->name, rule), witnesses);
}

void Call::require_mass(Value flag) const {
  require(flag, "the probability between lower and upper is 0, or too small for a double", {"lower", "upper"});
}

void Call::refuse(std::string_view rule, std::string_view hint) const {
  throw InputError(at_, fmt::format("{}: {}", form->name, rule), hint);
}

}  // namespace mcsim::distributions

std::vector<std::string> mcsim::distribution_argument_names(const Expr& call) {
  return distributions::match(call).names;
}
