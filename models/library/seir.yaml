name: SEIR epidemic
description: An epidemic in which the infected are exposed for a while before they become infectious
# Anderson and May (1991), "Infectious Diseases of Humans", with no births or deaths. Time is in days.
parameters:
  N: 1000      # people
  E0: 0        # exposed at the start
  I0: 5        # infectious at the start
  beta: 0.5    # infections a day by one case, while everyone else is susceptible
  sigma: 0.2   # 1 over the mean latent period
  gamma: 0.2   # 1 over the mean infectious period; R0 is beta/gamma
  T: 200       # end time
state: {S: N - E0 - I0, E: E0, I: I0, R: 0}
reactions:
  infection: {equation: S + I -> E + I, mass_action: beta/N}
  onset: {equation: E -> I, mass_action: sigma}
  recovery: {equation: I -> R, mass_action: gamma}
time: {end: T}
outputs:
  ever_infected: N - S
  peak: path_max(I)
  infectious: {value: I, at: "linspace(0, T, 11)"}
run: {paths: 1e5}
