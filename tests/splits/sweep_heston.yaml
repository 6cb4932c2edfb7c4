name: Many small points of one program
use: ../../bench/scenarios/bench_heston.yaml
sweep:
  grid: {K: "linspace(80, 120, 20)", xi: "linspace(0.1, 0.5, 15)"}
run: {paths: 257}
