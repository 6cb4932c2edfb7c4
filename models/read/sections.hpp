// Each section of a scenario has a reader, which adds to what the files in `use` have given.
#pragma once

#include <string_view>
#include <vector>

#include "models/read/draft.hpp"
#include "models/read/yaml_tree.hpp"

namespace mcsim {

// read_model.cpp
void read_title(const YamlNode& node, Draft& draft);
void read_description(const YamlNode& node, Draft& draft);

// data_sections.cpp
void read_parameters(const YamlNode& section, Draft& draft);
void read_tables(const YamlNode& section, Draft& draft);
/// Reads each column of a CSV file, as a vector under the name of the parameter that heads it.
std::vector<Parameter> read_parameter_columns(const YamlNode& file, Draft& draft);

// model_sections.cpp
void read_functions(const YamlNode& section, Draft& draft);
void read_inputs(const YamlNode& section, Draft& draft);
void read_state(const YamlNode& section, Draft& draft);
void read_let(const YamlNode& section, Draft& draft);
void read_noise(const YamlNode& section, Draft& draft);
void read_correlation(const YamlNode& section, Draft& draft);
void read_sde(const YamlNode& section, Draft& draft);
void read_step(const YamlNode& section, Draft& draft);
void read_events(const YamlNode& section, Draft& draft);
void read_time(const YamlNode& section, Draft& draft);

// learning_sections.cpp
void read_decisions(const YamlNode& section, Draft& draft);
void read_conditional_means(const YamlNode& section, Draft& draft);

// reaction_section.cpp
void read_reactions(const YamlNode& section, Draft& draft);

// result_sections.cpp
void read_tallies(const YamlNode& section, Draft& draft);
void read_outputs(const YamlNode& section, Draft& draft);
void read_rare(const YamlNode& section, Draft& draft);
void read_weight(const YamlNode& section, Draft& draft);
void read_derived(const YamlNode& section, Draft& draft);
void read_sensitivities(const YamlNode& section, Draft& draft);

// fit_section.cpp
void read_fit(const YamlNode& section, Draft& draft);

// run_section.cpp
void read_run(const YamlNode& section, Draft& draft);

// sweep_section.cpp
void read_sweep(const YamlNode& section, Draft& draft);
/// Tells whether a key of a point, or a heading in a file of points, only labels it.
bool is_point_label(std::string_view key, const Model& model);

}  // namespace mcsim
