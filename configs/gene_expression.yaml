# Transcription and translation of one gene, until a drug stops the transcription. Time is in minutes.
# Every reaction is of first order, so the means are known, and 'mcsim validate' tests them.
name: Gene expression with a transcription block
parameters:
  k_m: 0.5      # transcripts a minute
  k_p: 2        # proteins a minute from each transcript
  d_m: 0.2      # decay rates
  d_p: 0.02
  block: 60     # when the drug is added
functions:
  # The mean count of protein, `span` after transcription begins.
  protein_after(span): k_m*k_p/d_m * (-expm1(-d_p*span)/d_p - (exp(-d_p*span) - exp(-d_m*span))/(d_m - d_p))
state: {mRNA: 0, protein: 0, active: 1}
reactions:
  transcription: {equation: 0 -> mRNA, propensity: k_m*active}
  translation: {equation: mRNA -> mRNA + protein, mass_action: k_p}
  mRNA_decay: {equation: mRNA -> 0, mass_action: d_m}
  protein_decay: {equation: protein -> 0, mass_action: d_p}
events:
  - {when: t >= block, do: active = 0}
time: {end: 2*block}
outputs:
  protein:
    value: protein
    at: [block, 2*block]
    expect: [protein_after(block), protein_after(2*block) - protein_after(block)]
  at_block: at(protein, block)
  most_transcripts: path_max(mRNA)
derived:
  # The variance over the mean: 1 for a Poisson count, and more where proteins come in bursts.
  fano_factor: var(at_block)/mean(at_block)
run: {paths: 1e5, seed: 42}
