# An outbreak in a town, where contacts are cut once 20 people are ill at one time. It builds on the library's SEIR
# model ('mcsim init seir' writes it out). Time is in days.
name: Outbreak with a triggered response
use: seir
parameters:
  I0: 2
  trigger: 20   # infectious people that set off the response
  cut: 0.5      # the share of contacts that the response prevents
  beds: 60
# Nobody knows R0 exactly, so each path draws its own.
inputs:
  R0: lognormal(p5=1.8, p95=3.2)
state: {contacts: 1}
# An entry with the name of one in the library model replaces it.
reactions:
  infection: {equation: S + I -> E + I, mass_action: contacts*R0*gamma/N}
events:
  - {when: I >= trigger, do: contacts = 1 - cut}
outputs:
  died_out_early: N - S < 50
  over_capacity: ever(I > beds)
  day_of_response:
    value: first_time(I >= trigger, T)
    given: ever(I >= trigger)
run: {paths: 5e4, seed: 42}
