// Every part of a Model that can change a result must be listed here. The keys are part of the stored format.
#include "engine/run/stored_model.hpp"

#include "engine/run/hash.hpp"

namespace mcsim {
namespace {

void position_field(Words& words, Position& at) {
  if (words.is_hashing()) return;
  std::vector<int> place;
  if (at.file) place = {at.line, at.column};
  words.field("at", place);
  if (words.is_reading() && place.size() == 2) at = {words.file(), place[0], place[1]};
}

}  // namespace

void stored_fields(Words& words, Operator& x) {
  words.choice("op", x, {"+", "-", "*", "/", "//", "%", "**", "@", "<", "<=", ">", ">=", "==", "!="});
}

void stored_fields(Words& words, Expr& x) {
  words.choice("kind", x.kind,
               {"number", "name", "negate", "not", "binary", "compare", "and", "or", "conditional", "call", "index",
                "list", "comprehension"});
  position_field(words, x.at);
  words.field("number", x.number);
  words.field("name", x.name);
  words.field("ops", x.ops);
  words.field("args", x.args);
  words.field("keywords", x.keywords);
}

void stored_fields(Words& words, Stmt& x) {
  words.choice("kind", x.kind,
               {"assign", "update", "if", "while", "for", "break", "continue", "stop", "return", "tally"});
  position_field(words, x.at);
  words.field("name", x.name);
  stored_fields(words, x.op);
  words.field("exprs", x.exprs);
  words.field("body", x.body);
  words.field("otherwise", x.otherwise);
}

void stored_fields(Words& words, Named& x) {
  words.field("name", x.name);
  position_field(words, x.at);
}

void stored_fields(Words& words, Definition& x) {
  stored_fields(words, static_cast<Named&>(x));
  words.field("value", x.value);
}

void stored_fields(Words& words, Data& x) {
  std::vector<double> values = x.values ? *x.values : std::vector<double>{};
  words.field("shape", x.shape);
  words.field("values", values);
  if (words.is_reading()) x.values = std::make_shared<const std::vector<double>>(std::move(values));
}

void stored_fields(Words& words, Numbers& x) {
  if (x.data && words.is_hashing()) return words.field("data", x.data);
  words.field("expr", x.expr);
  words.field("data", x.data);
}

void stored_fields(Words& words, Parameter& x) {
  stored_fields(words, static_cast<Named&>(x));
  words.field("value", x.value);
}

void stored_fields(Words& words, Table& x) {
  stored_fields(words, static_cast<Named&>(x));
  words.field("x", x.x);
  words.field("y", x.y);
  words.field("z", x.z);
  words.choice("interpolation", x.interpolation, {"linear", "previous", "cubic"});
}

void stored_fields(Words& words, Function& x) {
  stored_fields(words, static_cast<Named&>(x));
  words.field("arguments", x.arguments);
  words.field("body", x.body);
}

void stored_fields(Words& words, Correlation& x) {
  position_field(words, x.at);
  words.field("of", x.of);
  words.field("value", x.value);
  words.field("spearman", x.spearman);
  words.field("t_copula_df", x.t_copula_df);
}

void stored_fields(Words& words, Noise& x) {
  stored_fields(words, static_cast<Named&>(x));
  words.field("size", x.size);
  words.field("correlation", x.correlation);
  words.field("rate", x.rate);
}

void stored_fields(Words& words, Reaction::Term& x) {
  words.field("species", x.species);
  words.field("count", x.count);
}

void stored_fields(Words& words, Reaction& x) {
  stored_fields(words, static_cast<Named&>(x));
  words.field("reactants", x.reactants);
  words.field("products", x.products);
  words.field("mass_action", x.mass_action);
  words.field("propensity", x.propensity);
}

void stored_fields(Words& words, Event& x) {
  position_field(words, x.at);
  words.field("when", x.when);
  words.field("times", x.times);
  words.field("every", x.every);
  words.field("from", x.from);
  words.field("body", x.body);
}

void stored_fields(Words& words, Time& x) {
  position_field(words, x.at);
  words.field("start", x.start);
  words.field("end", x.end);
  words.field("steps", x.steps);
  words.field("dt", x.dt);
  words.field("points", x.points);
}

void stored_fields(Words& words, Tally& x) {
  stored_fields(words, static_cast<Named&>(x));
  words.field("range", x.range);
  words.field("bins", x.bins);
}

void stored_fields(Words& words, HistogramRequest& x) {
  position_field(words, x.at);
  words.field("range", x.range);
  words.field("bins", x.bins);
}

void stored_fields(Words& words, Control& x) {
  words.field("value", x.value);
  words.field("mean", x.mean);
}

void stored_fields(Words& words, Precision& x) {
  position_field(words, x.at);
  words.field("absolute", x.absolute);
  words.field("relative", x.relative);
}

void stored_fields(Words& words, Output& x) {
  stored_fields(words, static_cast<Named&>(x));
  words.field("value", x.value);
  words.field("times", x.times);
  words.field("given", x.given);
  words.field("quantiles", x.quantiles);
  words.field("tail_means", x.tail_means);
  words.field("lower_tail_means", x.lower_tail_means);
  words.field("histogram", x.histogram);
  words.field("control", x.control);
  words.field("precision", x.precision);
}

void stored_fields(Words& words, RunSection& x) {
  words.field("confidence", x.confidence);
  words.field("max_steps", x.max_steps);
  words.choice("method", x.method, {"default", "euler", "milstein", "weak2", "ssa", "tau_leap", "langevin"});
  words.field("skip_failures", x.skip_failures);
  words.choice("sampling", x.sampling, {"random", "antithetic", "sobol", "latin_hypercube"});
  words.field("replicates", x.replicates);
  words.field("multilevel", x.multilevel);
}

void stored_fields(Words& words, Sweep::Design& x) { words.choice("kind", x, {"sobol", "latin_hypercube"}); }

void stored_fields(Words& words, Sweep& x) {
  position_field(words, x.at);
  words.field("grid", x.grid);
  words.field("points", x.points);
  words.field("columns", x.columns);
  words.field("design", x.design);
  words.field("size", x.size);
  words.field("ranges", x.ranges);
}

void stored_fields(Words& words, Model& model) {
  if (!words.is_hashing()) words.field("name", model.name);
  position_field(words, model.at);
  words.field("parameters", model.parameters);
  words.field("tables", model.tables);
  words.field("functions", model.functions);
  words.field("inputs", model.inputs);
  words.field("state", model.state);
  words.field("lets", model.lets);
  words.field("correlations", model.correlations);
  words.field("sde", model.sde);
  words.field("noise", model.noise);
  words.field("reactions", model.reactions);
  words.field("step", model.step);
  words.field("events", model.events);
  words.field("time", model.time);
  words.field("tallies", model.tallies);
  words.field("outputs", model.outputs);
  words.field("derived", model.derived);
  words.field("sensitivities", model.sensitivities);
  words.field("run", model.run);
  words.field("sweep", model.sweep);
}

std::string model_hash(const Model& model, bool step_bias) {
  Words words(Words::Purpose::Hash);
  Model copy = model;
  words.field("model", copy);
  words.field("step_bias", step_bias);
  return hash_text(words.text());
}

}  // namespace mcsim
