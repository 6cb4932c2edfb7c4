// These functions turn a scenario file into a Model. Each throws InputError for bad input.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "models/syntax/model.hpp"

namespace mcsim {

/// Reads a YAML file, or by its extension an SBML file.
Model read_model(const std::filesystem::path& file);

/// Reads `text` as if it were the content of `file`.
Model read_model_text(std::string text, const std::filesystem::path& file = "scenario.yaml");

/// Does the same, but refuses to read any file that is not in the folder of `file` or below it.
Model read_model_fenced(std::string text, const std::filesystem::path& file);

/// Returns the parameter of that name. If there is none, the error points to `at`.
Parameter& parameter_to_set(Model& model, std::string_view typed, const Position& at);

/// Applies one `--set name=value`, where the value is any expression of parameters.
void set_parameter(Model& model, std::string_view assignment);

}  // namespace mcsim
