# Finds the lightest pair of ties that fails once in a thousand: mcsim fit configs/tie_design.yaml
name: Two ties under random loads
parameters:
  area: [7, 5]   # The fit starts from these cross-sections, which fail too often.
  length: [1, 2]
  median_load: [100, 60]
  load_spread: [0.3, 0.15]
inputs:
  load: lognormal(mu=log(median_load), sigma=load_spread)
  strength: lognormal(mu=log([30, 30]), sigma=0.1)
outputs:
  weight: dot(length, area)
  fails:
    value: any(load > strength*area)
    # Each tie's margin is lognormal, so the chance has a closed form.
    expect: 1 - prod(norm_cdf(log(30*area/median_load)/sqrt(load_spread**2 + 0.1**2)))
fit:
  parameters: {area: [1, 20]}
  minimize: weight
  subject_to: [mean(fails) <= 1e-3]
