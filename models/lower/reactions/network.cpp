#include "models/lower/reactions/network.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "models/lower/language/draw_names.hpp"
#include "models/lower/lowering.hpp"
#include "models/syntax/firings.hpp"

namespace mcsim {

using ir::Value;

namespace {

int literal_index(Value index) { return static_cast<int>(index.operand().number); }

}  // namespace

void Network::emit_start() {
  ir::Builder& builder = lowering_.builder;
  read_reactions();
  start_laws();
  if (!is_large()) return;
  std::vector<std::vector<double>> rows;
  std::vector<double> sizes;
  for (const Entry& entry : entries_) {
    rows.emplace_back();
    for (const Change& change : entry.changes) {
      rows.back().push_back(change.species);
      sizes.push_back(change.by);
    }
  }
  changed_species_ = SparseRows(builder, rows);
  species_list_ = SparseRows(builder, {{species_.begin(), species_.end()}});
  change_sizes_ = padded_data(builder, std::move(sizes));
}

std::vector<int> Network::true_species() const {
  std::vector<int> species = species_;
  std::erase_if(species, [&](int cell) { return counts_firings(lowering_.model.state[state_of(cell)].name); });
  return species;
}

void Network::for_each_reaction(const std::function<void(Value)>& body) const {
  if (is_large()) return repeat(lowering_.builder, size(), body);
  for (int j = 0; j < size(); ++j) body(j);
}

void Network::for_each_species(const std::function<void(Value)>& body) const {
  if (is_large()) return species_list_.for_each(0, [&](Value species, Value) { body(species); });
  for (const int species : species_) body(species);
}

void Network::for_each_loss(Value reaction, const std::function<void(Value, Value)>& body) const {
  std::vector<std::vector<double>> rows;
  std::vector<double> losses;
  for (const Entry& entry : is_large() ? entries_ : std::span(entries_).subspan(literal_index(reaction), 1)) {
    rows.emplace_back();
    for (const Change& change : entry.changes) {
      if (change.by > 0) continue;
      rows.back().push_back(change.species);
      losses.push_back(-change.by);
      if (!is_large()) body(change.species, -change.by);
    }
  }
  if (!is_large()) return;
  const ir::ArrayId lost = padded_data(lowering_.builder, std::move(losses));
  SparseRows(lowering_.builder, rows).for_each(reaction, [&](Value species, Value place) {
    body(species, lowering_.builder.load(lost, place));
  });
}

std::vector<Place> Network::sum_over_changes(int count,
                                             const std::function<std::vector<Value>(Value, Value)>& terms) const {
  ir::Builder& builder = lowering_.builder;
  std::vector<std::vector<double>> reactions(homes_.size()), sizes(reactions.size());
  for (int j = 0; j < size(); ++j) {
    for (const Change& change : entries_[j].changes) {
      reactions[change.species].push_back(j);
      sizes[change.species].push_back(change.by);
    }
  }
  std::vector<Place> sums;
  std::generate_n(std::back_inserter(sums), count, [&] { return for_species(); });
  for_each_species([&](Value species) {
    const Place own = Place::unrolled(builder, count);
    for (int k = 0; k < count; ++k) own.set(0, k, 0);
    const auto add = [&](Value reaction, Value by) {
      for (int k = 0; const Value term : terms(reaction, by)) {
        own.set(0, k, own.at(0, k) + term);
        ++k;
      }
    };
    if (is_large()) {
      std::vector<double> all_sizes;
      for (const std::vector<double>& row : sizes) all_sizes.insert(all_sizes.end(), row.begin(), row.end());
      const ir::ArrayId by = padded_data(builder, std::move(all_sizes));
      SparseRows(builder, reactions).for_each(species, [&](Value j, Value place) { add(j, builder.load(by, place)); });
    } else {
      const int i = literal_index(species);
      for (std::size_t k = 0; k < sizes[i].size(); ++k) add(reactions[i][k], sizes[i][k]);
    }
    for (int k = 0; k < count; ++k) sums[k].set(0, species, own.at(0, k));
  });
  return sums;
}

std::vector<int> Network::changes_of(int species, const std::vector<int>& reactions) const {
  std::vector<int> sizes;
  sizes.reserve(reactions.size());
  for (const int j : reactions) {
    const std::vector<Change>& changes = entries_[j].changes;
    const auto own = std::ranges::find(changes, species, &Change::species);
    sizes.push_back(own == changes.end() ? 0 : own->by);
  }
  return sizes;
}

Place Network::place(int size) const {
  ir::Builder& builder = lowering_.builder;
  return is_large() ? Place::in_array(builder, Shape::vector(size), builder.array(size))
                    : Place::unrolled(builder, size);
}

Place Network::for_reactions() const { return place(size()); }

Place Network::for_species() const { return place(static_cast<int>(homes_.size())); }

Value Network::count(Value species) const {
  if (is_large()) return lowering_.builder.load(*pool_, species);
  const auto [state, element] = homes_[literal_index(species)];
  const Place& place = lowering_.globals.state(state);
  const int row = element / place.shape().columns;
  return place.at(row, element % place.shape().columns);
}

void Network::set_count(Value species, Value count) const {
  if (is_large()) return lowering_.builder.store(*pool_, species, count);
  const auto [state, element] = homes_[literal_index(species)];
  const Place& place = lowering_.globals.state(state);
  const int row = element / place.shape().columns;
  place.set(row, element % place.shape().columns, count);
}

void Network::fire(Value reaction, bool keep_apart) const {
  constexpr std::size_t kMostWrittenOutChanges = 6;
  std::size_t most_changes = 0;
  for (const Entry& entry : entries_) most_changes = std::max(most_changes, entry.changes.size());
  if (!keep_apart && most_changes <= kMostWrittenOutChanges) return fire_few_changes(reaction, most_changes);
  ir::Builder& builder = lowering_.builder;
  changed_species_.for_each(reaction, [&](Value species, Value place) {
    const Value next = count(species) + builder.load(change_sizes_, place);
    builder.fail_if(next < 0, bad_count_, place);
    keep_apart ? builder.store_apart(*pool_, species, next) : set_count(species, next);
  });
}

/// Every reaction makes as many changes, if need be of 0, so that their reads can overlap.
void Network::fire_few_changes(Value reaction, std::size_t most_changes) const {
  ir::Builder& builder = lowering_.builder;
  const auto of_reaction = [&](const auto& number_of) {
    std::vector<double> numbers;
    numbers.reserve(entries_.size());
    for (int j = 0; j < size(); ++j) numbers.push_back(number_of(j));
    return host_tensor(builder, Shape::vector(size()), std::move(numbers))[reaction];
  };
  const bool may_run_out = std::ranges::any_of(entries_, &Entry::has_own_propensity);
  for (std::size_t i = 0; i < most_changes; ++i) {
    const auto change = [&](int j) { return i < entries_[j].changes.size() ? entries_[j].changes[i] : Change{}; };
    const Value species = compute(ir::Op::WholePart, {of_reaction([&](int j) { return change(j).species; })});
    const Value by = of_reaction([&](int j) { return change(j).by; }), next = count(species) + by;
    if (may_run_out) {
      const Value place = of_reaction([&](int j) { return first_change_[j] + static_cast<int>(i); });
      builder.fail_if((next < 0) & (by < 0), bad_count_, place);
    }
    set_count(species, next);
  }
}

void Network::fire_first(const std::vector<int>& reactions, const std::vector<Value>& flags) const {
  std::map<std::vector<int>, Value> chosen;  // Species with the same changes share their selects.
  for (const int species : species_) {
    const std::vector<int> sizes = changes_of(species, reactions);
    if (std::ranges::count(sizes, 0) == std::ssize(sizes)) continue;
    // From the last reaction back, each select overrides the later ones; neighbours with one change share a select.
    Value change = 0;
    Value culprit = 0;
    int later = 0;
    bool may_run_out = false;
    for (std::size_t i = reactions.size(); i-- > 0;) {
      const int j = reactions[i];
      if (sizes[i] != std::exchange(later, sizes[i])) change = select(flags[i], sizes[i], change);
      if (sizes[i] >= 0 || !entries_[j].has_own_propensity) continue;
      may_run_out = true;
      const std::vector<Change>& changes = entries_[j].changes;
      const auto place = std::ranges::find(changes, species, &Change::species) - changes.begin();
      culprit = select(flags[i], first_change_[j] + static_cast<int>(place), culprit);
    }
    // Two species with opposite changes, such as a gene's free and bound forms, share one chain of selects.
    std::vector<int> opposite(sizes.size());
    std::ranges::transform(sizes, opposite.begin(), std::negate());
    const auto mirror = chosen.find(opposite);
    if (mirror == chosen.end()) chosen.emplace(sizes, change);
    const Value next = mirror == chosen.end() ? count(species) + change : count(species) - mirror->second;
    if (may_run_out) lowering_.builder.fail_if(next < 0, bad_count_, culprit);
    set_count(species, next);
  }
}

void Network::fail_overdraft(const std::function<Value(Value)>& fires) const {
  ir::Builder& builder = lowering_.builder;
  for_each_reaction([&](Value j) {
    const auto check = [&](Value species, Value by, Value place) {
      builder.fail_if(fires(j) & (count(species) + by < 0), bad_count_, place);
    };
    if (is_large()) {
      return changed_species_.for_each(
          j, [&](Value species, Value place) { check(species, builder.load(change_sizes_, place), place); });
    }
    int place = first_change_[literal_index(j)];
    for (const Change& change : entries_[literal_index(j)].changes) {
      if (change.by < 0) check(change.species, change.by, place);
      ++place;
    }
  });
}

void Network::trace(const std::function<std::pair<Value, Value>(Value)>& firings_and_propensity) const {
  if (!lowering_.options.trace) return;
  ir::Builder& builder = lowering_.builder;
  const int probe = builder.probe({ir::Probe::Kind::Draw, draw_names::reaction_firings(), {}, {"propensity"}});
  const auto show = [&](Value reaction) {
    const auto [firings, rate] = firings_and_propensity(reaction);
    builder.trace(probe, std::vector{firings, rate});
  };
  const int members = laws_.back().first() + laws_.back().size();
  if (is_large()) return repeat(builder, members, show);
  for (int j = 0; j < members; ++j) show(j);
}

}  // namespace mcsim
