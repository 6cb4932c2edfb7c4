name: The ode solver on a long vector, with a located event, a root, a switch in time and path functions
parameters: {n: 20}
inputs: {flow: "uniform(0.5, 2)"}
state: {X: "[k == 0 for k in range(n)]", level: 0, spills: 0}
reactions:
  pass: {for: k in range(n - 1), equation: "X[k] -> X[k + 1]", propensity: "flow*X[k]*(1 + (t > 1))"}
sde: {dlevel: "(X[1] + 0.1*sqrt(level))*dt"}
events: [{when: level > 0.2, do: level = 0.05; spills += 1}]
time: {end: 2}
outputs:
  spills: spills
  peak: {value: "path_max(X[2])", quantiles: [0.5]}
  held: integral(level)
  moved: {value: "change(sum(firings(pass)), 1)", at: [1, 2]}
run: {method: ode, tolerance: 1e-5, paths: 1009}
