// The converter is a module of its own, so that mcsim starts quickly, and starts where there is no libSBML.
#pragma once

extern "C" {

/// Takes a piece of text, and the line of the SBML file that it stands for, or 0.
using McsimSbmlSink = void (*)(void* context, const char* text, int sbml_line);

/// True once `sink` has had each line of the YAML. Otherwise its last text says why not, with a hint on a second line.
[[gnu::visibility("default")]] bool mcsim_sbml_to_yaml(const char* file, McsimSbmlSink sink, void* context);
}
