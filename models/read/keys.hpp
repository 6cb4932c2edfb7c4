// One table for each struct of a Model. The tables give the reader its keys, the lowering its bounds, a stored file
// its model and that model's hash, mentions.cpp its expressions, and editors their schema.
//
// To add a key, add a member in models/syntax/model.hpp and a row here, then build the target `schema`. The member must
// be zero, empty or absent when the key is not given, so that older models keep their hashes. The rows' stored names
// and their order are part of the stored format: a row may be added anywhere, but none may be renamed or moved.
#pragma once

#include <array>
#include <string_view>

#include "models/read/key_table.hpp"
#include "models/read/sections.hpp"
#include "models/syntax/model.hpp"
#include "models/syntax/run_bounds.hpp"
#include "models/syntax/tree.hpp"

namespace mcsim {

// clang-format off
template <> inline constexpr auto kKeys<Expr> = KeyTable("an expression",
  row::part("kind", &Expr::kind), row::position(&Expr::at), row::part("number", &Expr::number),
  row::part("name", &Expr::name), row::part("ops", &Expr::ops), row::part("args", &Expr::args),
  row::part("keywords", &Expr::keywords));

template <> inline constexpr auto kKeys<Stmt> = KeyTable("a statement",
  row::part("kind", &Stmt::kind), row::position(&Stmt::at), row::part("name", &Stmt::name), row::part("op", &Stmt::op),
  row::part("exprs", &Stmt::exprs), row::part("body", &Stmt::body), row::part("otherwise", &Stmt::otherwise));

template <> inline constexpr auto kKeys<Named> = KeyTable("a name",
  row::part("name", &Named::name), row::position(&Named::at));

template <> inline constexpr auto kKeys<Definition> = KeyTable("a definition", row::part("value", &Definition::value));

template <> inline constexpr auto kKeys<Parameter> = KeyTable("a parameter", row::part("value", &Parameter::value));

template <> inline constexpr auto kKeys<Function> = KeyTable("a function",
  row::part("arguments", &Function::arguments), row::part("body", &Function::body));

template <> inline constexpr auto kKeys<Data> = KeyTable("data",
  row::part("shape", &Data::shape), row::part("values", &Data::values), row::part("hash", &Data::hash, KeyEffect::None));

/// Makes a table with these rows, and those that say how a data file is written. format_keys.cpp reads them.
template <class... Rows>
constexpr auto with_format_keys(std::string_view what, Rows... rows) {
  return KeyTable(what, rows...,
    row::by_hand("missing", nullptr, "skip leaves out each row with a gap in a used column. A number fills the gaps."),
    row::by_hand("missing_codes", nullptr, "Further numbers or words that stand for a gap.",
                 {.schema = R"({"type": ["array", "string", "number", "boolean"]})"}),
    row::by_hand("values", nullptr, "The numbers that words stand for, as in {pay: 1, receive: -1}.",
                 {.schema = R"({"type": "object"})"}),
    row::by_hand("since", nullptr, "Reads dates as years of 365 days since this one, as in 2026-01-02."),
    row::by_hand("day_first", nullptr, "Whether 01/02/2030 is in February."),
    row::by_hand("separator", nullptr, "What stands between cells: a mark in quotes, tab or space."),
    row::by_hand("decimal", nullptr, "The decimal mark, in quotes."),
    row::by_hand("thousands", nullptr, "What groups the digits: a mark in quotes, or space."),
    row::by_hand("header", nullptr, "The header's line, from 1; or false, and then columns are numbered from 0."));
}

template <> inline constexpr auto kKeys<Numbers> = with_format_keys("data from a file",
  row::part("expr", &Numbers::expr),
  row::part("data", &Numbers::data),
  row::by_hand("file", nullptr, "A CSV or .npy file, relative to this one. Alone, it gives all its numbers.",
               {.need = KeyNeed::Required}),
  row::by_hand("column", nullptr, "The heading of the column to read as a vector."),
  row::by_hand("columns", nullptr, "The headings of the columns to read as a matrix.",
               {.schema = R"({"type": ["array", "string", "number", "boolean"]})"}));

template <> inline constexpr auto kKeys<Table> = with_format_keys("a table",
  row::by_hand("x", &Table::x, "The increasing arguments, or with 'file' their column.", {.need = KeyNeed::Required}),
  row::by_hand("y", &Table::y, "The values at x, or with 'z' the second argument; with 'file', their column.",
               {.need = KeyNeed::Required}),
  row::by_hand("z", &Table::z, "The values of a grid: z[i][j] at x[i], y[j]; with 'file', their column."),
  row::by_hand("file", nullptr, "A CSV or .npy file, relative to this one."),
  row::key("interpolate", &Table::interpolation, "How values between the points are found. The default is linear.",
           {.stored_as = "interpolation"}),
  row::key("beyond", &Table::beyond, "What holds past the ends. Without it, they are constant, with a warning."));

template <> inline constexpr auto kKeys<Correlation> = KeyTable("a correlation",
  row::position(&Correlation::at),
  row::by_hand("of", &Correlation::of, "The inputs or Brownian increments to correlate.", {.need = KeyNeed::Required}),
  row::key("matrix", &Correlation::value, "Their correlation matrix, or one number for all pairs.",
           {.need = KeyNeed::Required, .stored_as = "value"}),
  row::key("measure", &Correlation::measure,
           "The kind of correlation that the inputs get. Without it, the numbers are the copula's own parameters."),
  row::by_hand("copula", &Correlation::family, "How the inputs are joined. The default is gaussian.",
               {.schema = R"({"enum": ["gaussian", "t", "clayton", "gumbel", "frank"]})"}),
  row::key("df", &Correlation::t_copula_df, "The degrees of freedom of a t copula.", {.stored_as = "t_copula_df"}),
  row::key("repair", &Correlation::repair, "Takes the nearest valid matrix, however far that is."));

template <> inline constexpr auto kKeys<Noise> = KeyTable("a noise",
  row::key("size", &Noise::size, "The length of a vector of increments."),
  row::key("correlation", &Noise::correlation, "Between its elements: a matrix, or one number for all pairs."),
  row::key("rate", &Noise::rate, "Makes it a Poisson process with this many jumps for each unit of time."),
  row::key("calculus", &Noise::is_stratonovich, "How the terms in this Brownian increment are read. The default is ito.",
           {.words = {"ito", "stratonovich"}}),
  row::key("repair", &Noise::repair, "Takes the nearest valid correlation matrix, however far that is."));

template <> inline constexpr auto kKeys<Reaction::Term> = KeyTable("a term",
  row::part("species", &Reaction::Term::species), row::part("count", &Reaction::Term::count),
  row::part("index", &Reaction::Term::index), row::part("coefficient", &Reaction::Term::coefficient));

template <> inline constexpr auto kKeys<Reaction> = KeyTable("a reaction",
  row::by_hand("equation", nullptr, "As in 2 A + B -> C. An empty side is blank or 0.",
               {.need = KeyNeed::Required, .schema = R"({"type": "string"})"}),
  row::part("reactants", &Reaction::reactants),
  row::part("products", &Reaction::products),
  row::key("mass_action", &Reaction::mass_action,
           "The rate constant, which is multiplied by the number of ways to pick the reactants.",
           {.need = KeyNeed::OneOf}),
  row::key("propensity", &Reaction::propensity, "The whole rate.", {.need = KeyNeed::OneOf}),
  row::key("after", &Reaction::after, "Each individual leaves the one reactant this long after it came.",
           {.need = KeyNeed::OneOf}),
  row::key("delay", &Reaction::delay, "The reactants go at once, and the products come this much later."),
  row::by_hand("for", &Reaction::loops, "Makes a family of reactions, as in a in range(16); or a list of such loops.",
               {.schema = R"({"type": ["array", "string"], "items": {"type": "string"}})"}),
  row::key("if", &Reaction::condition, "With 'for', the family has only the members for which this holds."));

template <> inline constexpr auto kKeys<Event> = KeyTable("an event",
  row::position(&Event::at),
  row::key("when", &Event::when, "Fires each time this condition turns true.", {.need = KeyNeed::OneOf}),
  row::key("at", &Event::times, "Fires at these times.", {.need = KeyNeed::OneOf, .stored_as = "times"}),
  row::key("every", &Event::every, "Fires at this interval.", {.need = KeyNeed::OneOf}),
  row::key("from", &Event::from, "With 'every', the first time."),
  row::key("do", &Event::body, "The statements to run.", {.need = KeyNeed::Required, .stored_as = "body"}),
  row::key("delay", &Event::delay, "The statements run this long after the event is set off."),
  row::key("priority", &Event::priority, "Of the events that are due together, the highest fires first."),
  row::by_hand("keep", &Event::kept, "Values that are taken when the event is set off, for 'do' to read.",
               {.each = "An expression."}),
  row::key("cancellable", &Event::is_cancellable, "Drops an event that waits if its 'when' turns false."),
  row::key("skip_start", &Event::skips_start, "A 'when' that is true at the start does not set the event off."));

template <> inline constexpr auto kKeys<Decision> = KeyTable("a decision",
  row::key("at", &Decision::times, "It may fire at these times.", {.need = KeyNeed::OneOf}),
  row::key("every", &Decision::every, "It may fire at this interval.", {.need = KeyNeed::OneOf}),
  row::key("from", &Decision::from, "With 'every', the first time."),
  row::key("if", &Decision::condition, "It may fire only where this holds."),
  row::key("do", &Decision::body, "The statements to run.", {.need = KeyNeed::Required}),
  row::by_hand("maximize", &Decision::maximize, "The output whose mean the rule makes large."),
  row::by_hand("minimize", &Decision::minimize, "The output whose mean the rule makes small."),
  row::by_hand("using", &Decision::visible, "All that the rule may see. By default it sees the whole path so far.",
               {.schema = R"({"minItems": 1})"}),
  row::key("discount", &Decision::discount, "Values are divided by this for the regression."));

template <> inline constexpr auto kKeys<ConditionalMean> = KeyTable("a conditional mean",
  row::key("of", &ConditionalMean::of, "An expression of the path's end.", {.need = KeyNeed::Required}),
  row::key("at", &ConditionalMean::times, "The times at which it becomes the mean of that, given the path so far.",
           {.need = KeyNeed::Required}),
  row::by_hand("using", &ConditionalMean::visible, "All that is given. By default that is the whole path so far.",
               {.schema = R"({"minItems": 1})"}),
  row::key("discount", &ConditionalMean::discount, "Values are divided by this for the regression."));

template <> inline constexpr auto kKeys<Time> = KeyTable("'time'",
  row::position(&Time::at),
  row::key("start", &Time::start, "When a path starts. The default is 0."),
  row::key("end", &Time::end, "When a path ends. With no 'end' or 'steps' it runs until 'stop'."),
  row::key("steps", &Time::steps, "The number of equal steps, whose ends are the dates. Alone, it means dt = 1."),
  row::key("dt", &Time::dt, "The time from one date to the next."),
  row::key("points", &Time::points, "Further dates, or the only ones."),
  row::key("watch", &Time::watch,
           "Whether path_max, path_min, ever, first_time and 'when' follow an sde always, or look at the dates."));

template <> inline constexpr auto kKeys<Tally> = KeyTable("a tally",
  row::key("range", &Tally::range, "The ends, [a, b]; or two or three such ranges.", {.need = KeyNeed::OneOf}),
  row::key("bins", &Tally::bins, "With 'range', the number of bins; or one number for each range."),
  row::key("edges", &Tally::edges, "The rising bounds of uneven bins; or two or three such lists.",
           {.need = KeyNeed::OneOf}));

template <> inline constexpr auto kKeys<Expectation> = KeyTable("'expect'",
  row::position(&Expectation::at),
  row::key("mean", &Expectation::mean, "The true mean."),
  row::key("sd", &Expectation::sd, "The true standard deviation."),
  row::by_hand("quantiles", &Expectation::quantiles, "True quantiles by probability, as in {0.99: 2.33}.",
               {.each = "The true value."}),
  row::by_hand("tail_means", &Expectation::tail_means, "True tail means by probability.", {.each = "The true value."}),
  row::by_hand("sensitivities", &Expectation::sensitivities, "True derivatives by parameter, as in {S0: 0.64}.",
               {.each = "The true value."}),
  row::key("tolerance", &Expectation::tolerance, "The absolute bias to allow."));

template <> inline constexpr auto kKeys<HistogramRequest> = KeyTable("'histogram'",
  row::position(&HistogramRequest::at),
  row::key("range", &HistogramRequest::range, "The ends, [a, b]."),
  row::key("bins", &HistogramRequest::bins, "The number of bins."));

template <> inline constexpr auto kKeys<Control> = KeyTable("'control'",
  row::key("value", &Control::value, "A quantity that moves with the output.", {.need = KeyNeed::Required}),
  row::key("mean", &Control::mean, "Its known mean.", {.need = KeyNeed::Required}));

template <> inline constexpr auto kKeys<Precision> = KeyTable("'precision'",
  row::position(&Precision::at),
  row::key("abs", &Precision::absolute, "The standard error to reach.", {.stored_as = "absolute"}),
  row::key("rel", &Precision::relative, "The same, as a share of the mean.", {.stored_as = "relative"}),
  row::key("of", &Precision::is_of_tails, "Whether that is the error of the mean, or of each quantile and tail mean.",
           {.words = {"mean", "tails"}}));

template <> inline constexpr auto kKeys<Output> = KeyTable("an output",
  row::key("value", &Output::value, "The expression. A vector gives one output for each element.",
           {.need = KeyNeed::Required}),
  row::key("at", &Output::times, "Times, for a series of the value as it stood at each.", {.stored_as = "times"}),
  row::key("given", &Output::given, "Counts only the paths where this holds."),
  row::by_hand("expect", &Output::expect, "The true mean, or several true values, for mcsim validate.",
               {.effect = KeyEffect::None}),
  row::key("quantiles", &Output::quantiles, "Probabilities, as in [0.05, 0.5, 0.95]."),
  row::key("tail_means", &Output::tail_means,
           "Probabilities p, for the mean above the p quantile (expected shortfall)."),
  row::key("lower_tail_means", &Output::lower_tail_means, "Probabilities p, for the mean below the p quantile."),
  row::by_hand("histogram", &Output::histogram, "true, or {range: [a, b], bins: n}."),
  row::by_hand("control", &Output::controls, "A control variate, or a list of them.", {.each = "A control variate."}),
  row::by_hand("precision", &Output::precision, "Runs until the standard error is this small.",
               {.schema = R"({"type": "object", "minProperties": 1})"}),
  row::key("contributions", &Output::contributions,
           "A vector that sums to the value. Each tail mean is split among its elements."));

template <> inline constexpr auto kKeys<Rare> = KeyTable("'rare'",
  row::by_hand("output", &Rare::output, "An output that is seldom other than 0, or that has far quantiles.",
               {.need = KeyNeed::Required}),
  row::key("progress", &Rare::progress, "A number that grows towards the event. By default it comes from the output."));

template <> inline constexpr auto kKeys<Derived> = KeyTable("a derived value",
  row::key("value", &Derived::value, "The expression. A vector gives one value for each element.",
           {.need = KeyNeed::Required}),
  row::by_hand("expect", &Derived::expect, "The true value, or {mean:, tolerance:}, for mcsim validate.",
               {.effect = KeyEffect::None}));

// A stored file keeps its seed and its paths apart from the model, so that a run can be extended and shards can merge.
template <> inline constexpr auto kKeys<RunSection> = KeyTable("'run'",
  row::key("paths", &RunSection::paths, "The number of paths. The default is 1e6; with a 'precision' it is the cap.",
           {.effect = KeyEffect::None, .bounds = kPathsBounds}),
  row::by_hand("seed", &RunSection::seed_expression, "From 0, the default, to 2^64 - 1.",
               {.effect = KeyEffect::None, .schema = R"({"minimum": 0})"}),
  row::part("seed", &RunSection::seed, KeyEffect::None),
  row::key("confidence", &RunSection::confidence, "The level of the intervals. The default is 0.95.",
           {.schema = R"({"exclusiveMinimum": 0, "exclusiveMaximum": 1})"}),
  row::key("max_steps", &RunSection::max_steps,
           "A path fails past this many steps, loop turns, jumps and reactions. The default is 1e8.",
           {.bounds = WholeBounds{.least = 1}}),
  row::key("backend", &RunSection::backend, "Where the paths run. The default is auto.", {.effect = KeyEffect::None}),
  row::key("threads", &RunSection::threads, "The most CPU threads to use; 0 for one a core.",
           {.effect = KeyEffect::None, .bounds = kThreadsBounds}),
  row::by_hand("devices", &RunSection::devices, "The GPUs to use, as in [0, 1].",
               {.effect = KeyEffect::None, .bounds = kDeviceBounds,
                .schema = R"({"type": ["array", "integer", "string"], "uniqueItems": true})"}),
  row::key("method", &RunSection::method,
           "For an SDE, in place of mcsim's choice: euler, milstein or weak2. "
           "For reactions: ssa (default), tau_leap, langevin or ode."),
  row::position_of("method", &RunSection::method_at),
  row::key("on_failure", &RunSection::skip_failures, "Whether a failed path ends the run, the default, or is left out.",
           {.stored_as = "skip_failures", .words = {"error", "skip"}}),
  row::by_hand("time_limit", &RunSection::time_limit, "Ends the run after this long, as in 30s or 2min.",
               {.effect = KeyEffect::None, .schema = R"({"type": ["string", "number"], "exclusiveMinimum": 0})"}),
  row::key("sampling", &RunSection::sampling, "How paths are drawn. The default is random."),
  row::position_of("sampling", &RunSection::sampling_at),
  row::key("replicates", &RunSection::replicates,
           "The independent copies of a Sobol or Latin hypercube design. The default is 32.",
           {.bounds = WholeBounds{2, 1024}}),
  row::key("multilevel", &RunSection::multilevel, "Shows each level of steps that the estimate is made of."),
  row::position_of("multilevel", &RunSection::multilevel_at),
  row::key("refine", &RunSection::refine,
           "With false, the run takes one step a date, and its error bars leave out the step error."),
  row::key("training_paths", &RunSection::training_paths,
           "The paths that decisions and conditional means are learnt on. The default suits the number of dates.",
           {.bounds = WholeBounds{1, 100'000'000}}),
  row::key("dual_paths", &RunSection::dual_paths,
           "The outer paths of the bound on what a better rule could gain. With 0 there is no such bound.",
           {.bounds = WholeBounds{0, 100'000'000}}),
  row::key("tolerance", &RunSection::tolerance, "The relative error of a step of the ode solver. The default is 1e-8.",
           {.schema = R"({"exclusiveMinimum": 0, "exclusiveMaximum": 1})"}),
  row::key("max_pending", &RunSection::max_pending,
           "A path fails if more than this many delayed reactions, or firings of one event, wait at once.",
           {.bounds = WholeBounds{1, 1'000'000}}));

template <> inline constexpr auto kKeys<Sensitivity> = KeyTable("a sensitivity",
  row::by_hand("of", &Sensitivity::of, "A parameter or a table, or a pair for a second derivative.",
               {.need = KeyNeed::Required, .schema = R"({"type": ["array", "string", "number", "boolean"]})"}),
  row::key("step", &Sensitivity::step, "Asks for the central difference with this absolute step."),
  row::key("name", &Sensitivity::name, "Its key in the result."));

template <> inline constexpr auto kKeys<Fit::Target> = KeyTable("a target",
  row::key("to", &Fit::Target::to, "The values to match.", {.need = KeyNeed::Required}),
  row::key("sd", &Fit::Target::sd, "Their standard deviations, which weigh the residuals."));

template <> inline constexpr auto kKeys<Fit> = KeyTable("'fit'",
  row::position(&Fit::at),
  row::by_hand("parameters", &Fit::bounds, "The parameters to fit. Each starts at its own value.",
               {.need = KeyNeed::Required, .each = "The bounds, [a, b]."}),
  row::by_hand("match", &Fit::targets, "Least squares of the means of outputs or of derived values.",
               {.need = KeyNeed::OneOf, .each = "The values to match, or a mapping with 'to' and 'sd'."}),
  row::key("minimize", &Fit::minimize, "An output, or a derived value.", {.need = KeyNeed::OneOf}),
  row::key("maximize", &Fit::maximize, "An output, or a derived value.", {.need = KeyNeed::OneOf}),
  row::by_hand("subject_to", &Fit::constraints, "Inequalities, written as in 'derived'."));

template <> inline constexpr auto kKeys<Sweep> = KeyTable("'sweep'",
  row::position(&Sweep::at),
  row::by_hand("grid", &Sweep::grid, "Runs each combination of these values.",
               {.need = KeyNeed::OneOf, .each = "A list, or linspace(a, b, n)."}),
  row::by_hand("points", &Sweep::points, "A CSV file with a column for each parameter, or a list of mappings.",
               {.need = KeyNeed::OneOf, .each = "The parameter's value.",
                .schema = R"({"type": ["string", "array"], "items": {"description": "One point."}})"}),
  row::part("columns", &Sweep::columns),
  row::key("design", &Sweep::design, "Spreads 'size' points over 'ranges'.", {.need = KeyNeed::OneOf}),
  row::key("size", &Sweep::size, "The number of points of a design."),
  row::by_hand("ranges", &Sweep::ranges, "The parameters that a design varies.", {.each = "The ends, [a, b]."}));

// The sections that define names are read first, and then the others in this order, whatever the file's. Those that
// change the model come before `outputs`, so that a change to a used model drops the expectations of that model alone.
template <> inline constexpr auto kKeys<Model> = KeyTable("a scenario",
  row::by_hand("use", nullptr,
               "A library model, a YAML or SBML file, or a list of them. Later files add, replace or drop entries.",
               {.schema = R"({"type": ["string", "array"]})"}),
  row::section("name", &Model::name, read_title, "The title of the results. The default is the file's name.",
               {.effect = KeyEffect::Wording}),
  row::section("description", &Model::description, read_description, "What the scenario is about.",
               {.effect = KeyEffect::None}),
  row::position(&Model::at),
  row::section("parameters", &Model::parameters, read_parameters, "Constants, which --set and 'sweep' can change.",
               {.defines_names = true,
                .each = "A number, a vector, a matrix, an expression of other parameters, or numbers from a file."}),
  row::section("tables", &Model::tables, read_tables, "Functions given by points, called as vol(t, S).",
               {.defines_names = true, .each = "A table of one or two arguments."}),
  row::section("functions", &Model::functions, read_functions,
               "Functions of your own, as in payoff(s, k): max(s - k, 0).",
               {.defines_names = true, .each = "An expression, or a block of statements that ends in return."}),
  row::section("inputs", &Model::inputs, read_inputs, "Values that are drawn once for each path.",
               {.defines_names = true, .each = "As in normal(mean=5, sd=1)."}),
  row::section("state", &Model::state, read_state, "The variables that change along a path.",
               {.defines_names = true, .each = "The starting value."}),
  row::section("let", &Model::lets, read_let, "Named expressions, evaluated wherever they are used.",
               {.stored_as = "lets", .defines_names = true, .each = "An expression with no draw."}),
  row::section("correlation", &Model::correlations, read_correlation,
               "Entries [a, b, rho] or {of: [a, b, c], matrix: M}, between inputs or between increments.",
               {.stored_as = "correlations", .each = "Several inputs or increments with their matrix.",
                .schema = R"({"items": {"type": ["object", "array", "string", "number", "boolean"],
                                        "minItems": 3, "maxItems": 3}})"}),
  row::section("sde", &Model::sde, read_sde, "Ito equations: dX for the state variable X.",
               {.each = "Linear in dt and the increments: mu*S*dt + sigma*S*dW.",
                .schema = R"({"propertyNames": {"pattern": "^d."}})"}),
  row::section("noise", &Model::noise, read_noise, "Vector increments and jump processes. A scalar dW needs no entry.",
               {.defines_names = true, .each = "An increment."}),
  row::section("reactions", &Model::reactions, read_reactions, "A reaction network among the state variables.",
               {.each = "A reaction."}),
  row::section("step", &Model::step, read_step,
               "Statements that run once a date: the whole dynamics, or beside 'sde'."),
  row::section("events", &Model::events, read_events,
               "Statements that run at given times, or when a condition turns true.",
               {.each = "An event.", .schema = R"({"dependencies": {"from": ["every"]},
                                                   "items": {"dependencies": {"from": ["every"]}}})"}),
  row::section("decisions", &Model::decisions, read_decisions,
               "Events that fire only where that is expected to improve an output.",
               {.each = "A decision.", .schema = R"({"additionalProperties": {
                   "anyOf": [{"required": ["maximize"]}, {"required": ["minimize"]}],
                   "dependencies": {"from": ["every"], "maximize": {"not": {"required": ["minimize"]}}}}})"}),
  row::section("conditional_means", &Model::conditional_means, read_conditional_means,
               "Values that become the mean of an expression of the path's end, given the path so far.",
               {.defines_names = true, .each = "A conditional mean."}),
  row::section("time", &Model::time, read_time, "The span and the dates of a path."),
  row::section("tallies", &Model::tallies, read_tallies, "Binned sums, scored by tally(name, position, weight).",
               {.defines_names = true, .each = "A tally."}),
  row::section("outputs", &Model::outputs, read_outputs, "What to estimate. Each is evaluated when its path ends.",
               {.each = "An expression, or a mapping with 'value' and what to estimate of it."}),
  row::section("rare", &Model::rare, read_rare, "The output whose rare values the paths are sent to, with weights.",
               {.schema = R"({"type": ["object", "null", "string", "number", "boolean"]})"}),
  row::section("weight", &Model::weight, read_weight, "Each path's likelihood ratio, evaluated when the path ends."),
  row::section("derived", &Model::derived, read_derived,
               "Functions of the outputs' mean, var, sd, cov, corr, quantile and tail_mean.",
               {.each = "As in mean(benefit)/mean(cost)."}),
  row::section("sensitivities", &Model::sensitivities, read_sensitivities,
               "Parameters and tables to differentiate by. A pair, [S0, S0], gives a second derivative.",
               {.schema = R"({"type": ["array", "null", "string", "number", "boolean"],
                              "items": {"type": ["object", "array", "string", "number", "boolean"],
                                        "minItems": 1, "maxItems": 2}})"}),
  row::section("fit", &Model::fit, read_fit, "What mcsim fit looks for. Other commands ignore it.",
               {.effect = KeyEffect::None}),
  row::section("run", &Model::run, read_run, "How the run is made. The command line overrides it."),
  row::section("sweep", &Model::sweep, read_sweep, "Runs the scenario at many values of its parameters, with one seed.",
               {.schema = R"({"type": ["object", "null"], "dependencies":
                              {"design": ["size", "ranges"], "size": ["design"], "ranges": ["design"]}})"}),
  row::part("data_files", &Model::data_files, KeyEffect::None),
  row::part("notices", &Model::notices, KeyEffect::None),
  row::part("is_of_stream_1", &Model::is_of_stream_1, KeyEffect::None),
  row::part("has_passed_noise_test", &Model::has_passed_noise_test, KeyEffect::None),
  row::part("learnt", &Model::learnt, KeyEffect::None));
// clang-format on

}  // namespace mcsim
