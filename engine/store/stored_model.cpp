// Every part of a Model that can change a result must be listed here. The keys are part of the stored format.
#include "engine/store/stored_model.hpp"

#include "base/hash.hpp"

namespace mcsim {
namespace {

void position_field(Archive& archive, Position& at) {
  if (archive.is_hashing()) return;
  std::vector<int> place;
  if (at.file) place = {at.line, at.column};
  archive.field("at", place);
  if (archive.is_reading() && place.size() == 2) at = {archive.file(), place[0], place[1]};
}

}  // namespace

void stored_fields(Archive& archive, Operator& x) { archive.field("op", x); }

void stored_fields(Archive& archive, Expr& x) {
  archive.field("kind", x.kind);
  position_field(archive, x.at);
  archive.field("number", x.number);
  archive.field("name", x.name);
  archive.field("ops", x.ops);
  archive.field("args", x.args);
  archive.field("keywords", x.keywords);
}

void stored_fields(Archive& archive, Stmt& x) {
  archive.field("kind", x.kind);
  position_field(archive, x.at);
  archive.field("name", x.name);
  stored_fields(archive, x.op);
  archive.field("exprs", x.exprs);
  archive.field("body", x.body);
  archive.field("otherwise", x.otherwise);
}

void stored_fields(Archive& archive, Named& x) {
  archive.field("name", x.name);
  position_field(archive, x.at);
}

void stored_fields(Archive& archive, Definition& x) {
  stored_fields(archive, static_cast<Named&>(x));
  archive.field("value", x.value);
}

void stored_fields(Archive& archive, Data& x) {
  std::vector<double> values = x.values ? *x.values : std::vector<double>{};
  archive.field("shape", x.shape);
  archive.field("values", values);
  if (archive.is_reading()) x.values = std::make_shared<const std::vector<double>>(std::move(values));
}

void stored_fields(Archive& archive, Numbers& x) {
  if (x.data && archive.is_hashing()) return archive.field("data", x.data);
  archive.field("expr", x.expr);
  archive.field("data", x.data);
}

void stored_fields(Archive& archive, Parameter& x) {
  stored_fields(archive, static_cast<Named&>(x));
  archive.field("value", x.value);
}

void stored_fields(Archive& archive, Table& x) {
  stored_fields(archive, static_cast<Named&>(x));
  archive.field("x", x.x);
  archive.field("y", x.y);
  archive.field("z", x.z);
  archive.field("interpolation", x.interpolation);
}

void stored_fields(Archive& archive, Function& x) {
  stored_fields(archive, static_cast<Named&>(x));
  archive.field("arguments", x.arguments);
  archive.field("body", x.body);
}

void stored_fields(Archive& archive, Correlation& x) {
  position_field(archive, x.at);
  archive.field("of", x.of);
  archive.field("value", x.value);
  archive.field("spearman", x.spearman);
  archive.field("t_copula_df", x.t_copula_df);
}

void stored_fields(Archive& archive, Noise& x) {
  stored_fields(archive, static_cast<Named&>(x));
  archive.field("size", x.size);
  archive.field("correlation", x.correlation);
  archive.field("rate", x.rate);
}

void stored_fields(Archive& archive, Reaction::Term& x) {
  archive.field("species", x.species);
  archive.field("count", x.count);
}

void stored_fields(Archive& archive, Reaction& x) {
  stored_fields(archive, static_cast<Named&>(x));
  archive.field("reactants", x.reactants);
  archive.field("products", x.products);
  archive.field("mass_action", x.mass_action);
  archive.field("propensity", x.propensity);
}

void stored_fields(Archive& archive, Event& x) {
  position_field(archive, x.at);
  archive.field("when", x.when);
  archive.field("times", x.times);
  archive.field("every", x.every);
  archive.field("from", x.from);
  archive.field("body", x.body);
}

void stored_fields(Archive& archive, Time& x) {
  position_field(archive, x.at);
  archive.field("start", x.start);
  archive.field("end", x.end);
  archive.field("steps", x.steps);
  archive.field("dt", x.dt);
  archive.field("points", x.points);
}

void stored_fields(Archive& archive, Tally& x) {
  stored_fields(archive, static_cast<Named&>(x));
  archive.field("range", x.range);
  archive.field("bins", x.bins);
}

void stored_fields(Archive& archive, HistogramRequest& x) {
  position_field(archive, x.at);
  archive.field("range", x.range);
  archive.field("bins", x.bins);
}

void stored_fields(Archive& archive, Control& x) {
  archive.field("value", x.value);
  archive.field("mean", x.mean);
}

void stored_fields(Archive& archive, Precision& x) {
  position_field(archive, x.at);
  archive.field("absolute", x.absolute);
  archive.field("relative", x.relative);
}

void stored_fields(Archive& archive, Output& x) {
  stored_fields(archive, static_cast<Named&>(x));
  archive.field("value", x.value);
  archive.field("times", x.times);
  archive.field("given", x.given);
  archive.field("quantiles", x.quantiles);
  archive.field("tail_means", x.tail_means);
  archive.field("lower_tail_means", x.lower_tail_means);
  archive.field("histogram", x.histogram);
  archive.field("control", x.control);
  archive.field("precision", x.precision);
}

void stored_fields(Archive& archive, RunSection& x) {
  archive.field("confidence", x.confidence);
  archive.field("max_steps", x.max_steps);
  archive.field("method", x.method);
  archive.field("skip_failures", x.skip_failures);
  archive.field("sampling", x.sampling);
  archive.field("replicates", x.replicates);
  archive.field("multilevel", x.multilevel);
}

void stored_fields(Archive& archive, Sweep::Design& x) { archive.field("kind", x); }

void stored_fields(Archive& archive, Sweep& x) {
  position_field(archive, x.at);
  archive.field("grid", x.grid);
  archive.field("points", x.points);
  archive.field("columns", x.columns);
  archive.field("design", x.design);
  archive.field("size", x.size);
  archive.field("ranges", x.ranges);
}

void stored_fields(Archive& archive, Model& model) {
  if (!archive.is_hashing()) archive.field("name", model.name);
  position_field(archive, model.at);
  archive.field("parameters", model.parameters);
  archive.field("tables", model.tables);
  archive.field("functions", model.functions);
  archive.field("inputs", model.inputs);
  archive.field("state", model.state);
  archive.field("lets", model.lets);
  archive.field("correlations", model.correlations);
  archive.field("sde", model.sde);
  archive.field("noise", model.noise);
  archive.field("reactions", model.reactions);
  archive.field("step", model.step);
  archive.field("events", model.events);
  archive.field("time", model.time);
  archive.field("tallies", model.tallies);
  archive.field("outputs", model.outputs);
  archive.field("derived", model.derived);
  archive.field("sensitivities", model.sensitivities);
  archive.field("run", model.run);
  archive.field("sweep", model.sweep);
}

std::string model_hash(const Model& model, bool step_bias) {
  Archive archive(Archive::Purpose::Hash);
  Model copy = model;
  archive.field("model", copy);
  archive.field("step_bias", step_bias);
  return hash_text(archive.text());
}

}  // namespace mcsim
