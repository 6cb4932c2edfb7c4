// The converter is a module of its own, so that mcsim starts quickly, and starts where there is no libSBML.
#pragma once

extern "C" {

enum class McsimSbmlPiece {
  Yaml,         ///< One line of the scenario.
  Fault,        ///< Why the file is refused, with a hint on a second line. There is then no scenario.
  Notice,       ///< What the converter chose where the file does not say.
  NotInCounts,  ///< Why the amounts are no numbers of molecules, which `molecules_per_unit` would mend.
  NotInFirings  ///< Why the model cannot run one firing at a time, whatever its scale.
};

/// Takes a piece of text, and the line of the SBML file that it stands for, or 0.
using McsimSbmlSink = void (*)(void* context, McsimSbmlPiece kind, const char* text, int sbml_line);

/// Converts the text of a file. `molecules_per_unit` is an expression on one line, or is empty.
[[gnu::visibility("default")]] void mcsim_sbml_convert(const char* xml, const char* molecules_per_unit,
                                                       McsimSbmlSink sink, void* context);
}
