name: Small points with quantiles, a series and a tally
use: run.yaml
sweep:
  grid: {sigma: [0.1, 0.3, 2], drift: "linspace(-0.2, 0.2, 7)"}
run: {paths: 2003}
