name: Vilar oscillator
description: A circadian clock of an activator and a repressor, with 9 species and 16 reactions
# Vilar, Kueh, Barkai and Leibler (2002), "Mechanisms of noise-resistance in genetic oscillators". Time is in hours.
# D is a gene, Dp the gene with the activator A on its promoter, M its mRNA, and C the complex of A and the repressor R.
parameters:
  alpha_A: 50          # transcription of A's gene
  alpha_A_bound: 500   # the same with A on its promoter
  alpha_R: 0.01        # transcription of R's gene
  alpha_R_bound: 50    # the same with A on its promoter
  beta_A: 50           # translation of A
  beta_R: 5            # translation of R
  delta_MA: 10         # decay of A's mRNA
  delta_MR: 0.5        # decay of R's mRNA
  delta_A: 1           # decay of A, free or in C
  delta_R: 0.2         # decay of R
  gamma_A: 1           # binding of A to its own gene
  gamma_R: 1           # binding of A to R's gene
  gamma_C: 2           # binding of A to R
  theta_A: 50          # release of A from its own gene
  theta_R: 100         # release of A from R's gene
  T: 24                # end time; a cycle takes about a day
state: {DA: 1, DR: 1, DpA: 0, DpR: 0, MA: 0, MR: 0, A: 0, R: 0, C: 0}
reactions:
  bind_A: {equation: DA + A -> DpA, mass_action: gamma_A}
  bind_R: {equation: DR + A -> DpR, mass_action: gamma_R}
  release_A: {equation: DpA -> DA + A, mass_action: theta_A}
  release_R: {equation: DpR -> DR + A, mass_action: theta_R}
  transcribe_A: {equation: DA -> DA + MA, mass_action: alpha_A}
  transcribe_R: {equation: DR -> DR + MR, mass_action: alpha_R}
  transcribe_bound_A: {equation: DpA -> DpA + MA, mass_action: alpha_A_bound}
  transcribe_bound_R: {equation: DpR -> DpR + MR, mass_action: alpha_R_bound}
  translate_A: {equation: MA -> MA + A, mass_action: beta_A}
  translate_R: {equation: MR -> MR + R, mass_action: beta_R}
  sequester: {equation: A + R -> C, mass_action: gamma_C}
  decay_in_C: {equation: C -> R, mass_action: delta_A}
  decay_A: {equation: A -> 0, mass_action: delta_A}
  decay_R: {equation: R -> 0, mass_action: delta_R}
  decay_MA: {equation: MA -> 0, mass_action: delta_MA}
  decay_MR: {equation: MR -> 0, mass_action: delta_MR}
time: {end: T}
outputs:
  activator: {value: A, at: "linspace(0, T, 7)"}
  repressor: {value: R, at: "linspace(0, T, 7)"}
run: {paths: 2000}
