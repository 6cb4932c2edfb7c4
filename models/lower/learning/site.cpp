#include "models/lower/learning/site.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

namespace {

std::vector<double> in_rising_order(std::vector<double> times) {
  std::ranges::sort(times);
  return times;
}

}  // namespace

OccasionSite::OccasionSite(Lowering& lowering, std::vector<double> times, const Position& times_at)
    : lowering_(lowering), times_(in_rising_order(std::move(times))), schedule_(lowering, times_, times_at) {
  for (const double time : times_) positions_.push_back(lowering.timeline->mark(time, times_at));
  if (!times_.empty()) lowering.timeline->expect_event(times_.back());
}

void OccasionSite::emit(const Moment& now, const std::function<void(Value own)>& at_occasion) const {
  Timeline& timeline = *lowering_.timeline;
  if (times_.empty() || (now.is_start && positions_[0] != timeline.mark(timeline.start(), {}))) return;
  lowering_.builder.branch(schedule_.is_due(*now.clock), [&] { at_occasion(schedule_.take()); });
}

std::vector<Occasions::Occasion> OccasionSite::number(const std::vector<OccasionSite*>& sites) {
  std::vector<std::tuple<double, int, int>> order;
  for (int site = 0; site < std::ssize(sites); ++site) {
    for (int own = 0; own < sites[site]->times(); ++own) order.emplace_back(sites[site]->positions_[own], site, own);
  }
  std::ranges::sort(order);
  std::vector<Occasions::Occasion> all;
  std::vector<std::vector<double>> numbers(sites.size());
  for (int date = -1; const auto& [position, site, own] : order) {
    if (all.empty() || position != std::get<0>(order[all.size() - 1])) ++date;
    numbers[site].push_back(static_cast<double>(all.size()));
    all.push_back({site, own, date, sites[site]->times_[own]});
  }
  for (int site = 0; site < std::ssize(sites); ++site) {
    sites[site]->place_ = site;
    sites[site]->numbers_ =
        sites[site]->lowering_.builder.data(std::make_shared<const std::vector<double>>(numbers[site]));
  }
  return all;
}

void OccasionSite::show(Value own, Value is_eligible, Value margin, Value outlook, const Sight::View& view) const {
  ir::Builder& builder = lowering_.builder;
  std::vector<Value> operands = {builder.load(numbers_, own), is_eligible, margin, outlook, view.discount};
  operands.insert(operands.end(), view.features.begin(), view.features.end());
  builder.trace(builder.probe({ir::Probe::Kind::Occasion, "", {place_}}), operands);
}

}  // namespace mcsim
