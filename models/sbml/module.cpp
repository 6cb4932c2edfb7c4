// The steps from an SBML file to a scenario.
#include "models/sbml/module.hpp"

#include <exception>

#include "models/sbml/counting.hpp"
#include "models/sbml/document.hpp"
#include "models/sbml/read.hpp"
#include "models/sbml/sections.hpp"
#include "models/sbml/yaml.hpp"

namespace mcsim::sbml {
namespace {

/// Goes on after a fault for as long as it can, so that all of them are named at once.
void convert(const char* xml, const char* molecules_per_unit, Report& report) {
  const auto document = read_document(xml, report);
  if (!document) return;
  Scenario scenario = read_scenario(*document->getModel(), molecules_per_unit, report);
  choose_sections(scenario, report);
  if (report.has(Piece::Fault)) return;
  count_molecules(scenario, report);
  write_yaml(scenario, report);
}

}  // namespace
}  // namespace mcsim::sbml

void mcsim_sbml_convert(const char* xml, const char* molecules_per_unit, McsimSbmlSink sink, void* context) {
  mcsim::sbml::Report report;
  try {
    mcsim::sbml::convert(xml, molecules_per_unit, report);
  } catch (const std::exception& error) {
    report.fault(0, error.what());
  }
  for (const auto& [kind, line, text] : report.entries()) sink(context, kind, text.c_str(), static_cast<int>(line));
}
