// Writes an SBML model as a scenario.
#include "models/sbml/module.hpp"

#include <fmt/core.h>

#include "models/sbml/events.hpp"

namespace mcsim::sbml {
namespace {

std::string in_quotes(std::string_view words) {
  std::string result = "\"";
  for (const char c : one_line(words)) result.append(c == '"' || c == '\\' ? "\\" : "").push_back(c);
  return result + '"';
}

/// The words of XHTML, without its tags.
std::string words_of(const XMLNode& node) {
  std::string words = node.getCharacters();
  for (unsigned i = 0; i < node.getNumChildren(); ++i) words += " " + words_of(node.getChild(i));
  return words;
}

std::string equation_side(const ListOf* terms, const Symbols& symbols) {
  std::string side;
  for (const auto* term : all<SpeciesReference>(terms)) {
    if (!symbols.is_changed_by(*term)) continue;
    if (!side.empty()) side += " + ";
    if (term->getStoichiometry() != 1) side += fmt::format("{:.0f} ", term->getStoichiometry());
    side += symbols.find(term->getSpecies(), *term).name;
  }
  return side.empty() ? "0" : side;
}

Lines convert_reactions(const Model& model, Symbols& symbols) {
  Lines lines;
  bool any = false;
  for (const auto* reaction : all<Reaction>(model.getListOfReactions())) {
    const std::string& name = symbols.find(reaction->getId(), *reaction).name;
    const std::string equation = equation_side(reaction->getListOfReactants(), symbols) + " -> " +
                                 equation_side(reaction->getListOfProducts(), symbols);
    if (equation == "0 -> 0") {
      lines.push_back({fmt::format("  # {} changes no species", name)});
      continue;
    }
    any = true;
    lines.push_back({fmt::format("  {}:{}", name, comment(reaction->getName())), reaction});
    lines.push_back({"    equation: " + equation, reaction});
    lines.push_back({"    propensity: " + symbols.propensity(*reaction), reaction->getKineticLaw()});
  }
  if (!any) throw Refusal(model.getLine(), "the model has no reaction that changes a species");
  return lines;
}

Lines as_lines(const std::vector<Entry>& entries) {
  Lines lines;
  for (const Entry& entry : entries) {
    const std::string note = entry.comment == entry.name ? "" : comment(entry.comment);
    lines.push_back({fmt::format("  {}: {}{}", entry.name, entry.value, note), entry.element});
  }
  return lines;
}

Lines convert(Model& model) {
  Symbols symbols(model);
  std::vector<Entry> functions;
  for (const auto* function : all<FunctionDefinition>(model.getListOfFunctionDefinitions())) {
    functions.push_back(symbols.function(*function));
  }
  const Lines reactions = convert_reactions(model, symbols);
  const Events events = convert_events(model, symbols);
  auto entries = symbols.entries();
  std::vector<Entry>& state = entries[Symbol::Section::State];
  state.insert(state.end(), events.state.begin(), events.state.end());
  std::vector<Entry> outputs;
  for (const auto* species : all<Species>(model.getListOfSpecies())) {
    const std::string& id = species->getId();
    outputs.push_back({is_reserved(id) ? in_quotes(id) : id, symbols.find(id, *species).name, species});
  }

  Lines lines = {{"# Converted from SBML. Every species is an amount, in molecules."}};
  const std::string& title = model.isSetName() ? model.getName() : model.getId();
  if (!title.empty()) lines.push_back({"name: " + in_quotes(title), &model});
  if (model.isSetNotes()) lines.push_back({"description: " + in_quotes(words_of(*model.getNotes())), &model});
  const auto add = [&](const char* heading, const Lines& section) {
    if (section.empty()) return;
    lines.push_back({heading, section[0].element});
    lines.insert(lines.end(), section.begin(), section.end());
  };
  add("parameters:", as_lines(entries[Symbol::Section::Parameters]));
  add("functions:", as_lines(functions));
  add("state:", as_lines(state));
  add("let:", as_lines(entries[Symbol::Section::Let]));
  add("reactions:", reactions);
  add("events:", events.lines);
  add("time:", {{"  end: 100  # SBML does not say how long to run: edit this"}});
  lines.push_back(
      {R"yaml(# The amounts at the end. For a series, write X: {value: X, at: "linspace(0, 100, 11)"}.)yaml"});
  add("outputs:", as_lines(outputs));
  add("run:", {{"  paths: 10000"}});
  return lines;
}

}  // namespace
}  // namespace mcsim::sbml

bool mcsim_sbml_to_yaml(const char* file, McsimSbmlSink sink, void* context) {
  try {
    const auto document = mcsim::sbml::read_document(file);
    for (const mcsim::sbml::Line& line : mcsim::sbml::convert(*document->getModel())) {
      sink(context, line.text.c_str(), line.element ? static_cast<int>(line.element->getLine()) : 0);
    }
    return true;
  } catch (const mcsim::sbml::Refusal& refusal) {
    sink(context, refusal.what(), static_cast<int>(refusal.line));
  } catch (const std::exception& error) {
    sink(context, error.what(), 0);
  }
  return false;
}
