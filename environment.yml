# Everything that mcsim needs to build, for a user without root: see docs/install.md.
# MPI and CUDA are left out, because on a cluster the site's own are the ones to use.
name: mcsim
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake>=3.25
  - ninja
  - fmt
  - yaml-cpp
  - nlohmann_json
  - libboost-devel
  - libsbml
  - catch2
