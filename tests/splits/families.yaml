name: Families in a tree of sums, with ceilings, a sum over t, delays and individuals that are taken at random
parameters: {n: 310}
state: {S: 2 + zeros(n), E: zeros(n), I: "[k % 50 == 0 for k in range(n)]", R: 0}
reactions:
  infect:
    for: k in range(n)
    equation: "S[k] -> E[k]"
    propensity: "(1 + sin(3*t))*S[k]*(I[(k + 1) % n] + I[(k - 1) % n])"
  seed: {for: k in range(20), equation: "S[k] -> I[k]", mass_action: 0.002*t*sum(I), delay: "uniform(0, 1)"}
  onset: {for: k in range(n), equation: "E[k] -> I[k]", after: "gamma(mean=0.5, sd=0.2)"}
  recover: {for: k in range(n), equation: "I[k] -> R", after: 1}
  isolate: {for: k in range(n), equation: "I[k] -> R", mass_action: 0.3}
events: [{at: 1, do: "I[0] += 3"}]
time: {end: 2}
outputs: {R: R, onsets: sum(firings(onset))}
run: {paths: 2003, max_pending: 500}
