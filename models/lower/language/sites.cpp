#include "models/lower/language/sites.hpp"

#include <fmt/core.h>

#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

namespace {

class SiteDraws : public Draws {
 public:
  SiteDraws(std::string name, Context context) : name_(std::move(name)), context_(std::move(context)) {}

  Value draw(Use use, ir::Law law, const std::vector<Value>& arguments) override {
    return context_.lowering->sites.draw(fmt::format("{}.{}", name_, use.part), context_, use, law, arguments);
  }

 private:
  std::string name_;
  Context context_;
};

}  // namespace

std::shared_ptr<Draws> Sites::of_call(const Expr& call, const Context& context) {
  std::vector<const Expr*> route = context.calls;
  route.push_back(&call);
  auto& ordinals = ordinals_[context.entry];
  const int ordinal = ordinals.try_emplace(route, static_cast<int>(ordinals.size())).first->second;
  return named(fmt::format("{}#{}", context.entry, ordinal), context);
}

std::shared_ptr<Draws> Sites::named(std::string name, const Context& context) {
  return std::make_shared<SiteDraws>(std::move(name), context);
}

Value Sites::draw(const std::string& name, const Context& context, Draws::Use use, ir::Law law,
                  const std::vector<Value>& arguments) {
  using Pairing = ir::Site::Pairing;
  ir::Builder& builder = lowering_.builder;
  const bool every_step = context.every_step && !context.clock->numbers_draws_along_path;
  const auto [slot, fresh] = sites_.try_emplace(name);
  Entry& site = slot->second;
  if (fresh) {
    // The two words of a block go to whichever draws follow each other most closely.
    const bool repeated = context.repeated || use.repeated || every_step != context.every_step;
    const Pairing pairing = repeated ? Pairing::Visit : every_step ? Pairing::Step : Pairing::Path;
    site = {builder.site({name, pairing, repeated || !(context.conditional || use.conditional)}), every_step};
    if (repeated) site.visits = builder.variable(ir::Type::Whole);
  }
  const Value visit = site.visits ? builder.get(*site.visits) : 0.0;
  if (site.visits) builder.set(*site.visits, whole_add(visit, 1));
  return builder.draw(law, site.id, every_step ? context.clock->index() : 0.0, visit, arguments);
}

Value Sites::draw_at(const std::string& name, ir::Law law, Value step, Value visit, ir::Site::Pairing pairing,
                     const std::vector<Value>& arguments) {
  ir::Builder& builder = lowering_.builder;
  const auto [slot, fresh] = sites_.try_emplace(name);
  if (fresh) slot->second = {builder.site({name, pairing})};
  return builder.draw(law, slot->second.id, step, visit, arguments);
}

void Sites::emit_path_start() {
  for (const auto& [name, site] : sites_) {
    if (site.visits) lowering_.builder.set(*site.visits, 0);
  }
}

void Sites::emit_step_start() {
  for (const auto& [name, site] : sites_) {
    if (site.visits && site.every_step) lowering_.builder.set(*site.visits, 0);
  }
}

void Sites::trace(const std::string& name, const Tensor& values) {
  if (lowering_.options.trace) trace_elements(lowering_.builder, {ir::Probe::Kind::Draw, name}, values);
}

}  // namespace mcsim
