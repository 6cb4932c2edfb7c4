name: SEIR epidemic with age groups
description: An epidemic among age groups that mix by a contact matrix, with gamma latent and infectious periods
# Time is in days. The numbers are invented, to illustrate: put a survey's matrix and your own population in their place.
# A row of the matrix gives the daily contacts of one person of that group with each group.
parameters:
  contacts: {file: age_structured_seir.contacts.csv}  # one row and one column for each group
  N: [200, 300, 300, 200]  # people in each group
  I0: [0, 3, 0, 0]         # newly infectious at the start
  q: 0.035                 # the chance that a contact with an infectious person infects
  latent: 4                # mean latent period
  latent_sd: 2             # its standard deviation
  infectious: 5            # mean infectious period
  infectious_sd: 2.5       # its standard deviation
  T: 364                   # end time
state: {S: N - I0, E: 0*N, I: I0, R: 0*N}
let:
  force: q*(contacts @ (I/N))
reactions:
  infection: {for: a in range(len(N)), equation: "S[a] -> E[a]", mass_action: "force[a]"}
  onset: {for: a in range(len(N)), equation: "E[a] -> I[a]", after: "gamma(mean=latent, sd=latent_sd)"}
  recovery: {for: a in range(len(N)), equation: "I[a] -> R[a]", after: "gamma(mean=infectious, sd=infectious_sd)"}
time: {end: T}
outputs:
  ever_infected: N - S
  peak: path_max(sum(I))
  weekly_onsets: {value: "change(sum(firings(onset)), 7)", at: "range(7, 141, 7)"}
run: {paths: 2e4}
