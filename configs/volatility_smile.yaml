# A sweep: one run for each combination of strike and volatility of variance. All points share their random numbers,
# so the prices move smoothly from one to the next. `-o smile.csv` writes a row for each point.
# The library's model takes 64 steps of its own, whose small bias is outside the error bar.
name: Heston calls by strike and volatility of variance
use: heston
sweep:
  grid:
    xi: linspace(0.1, 0.5, 3)
    K: [90, 100, 110]
run: {paths: 1e5, seed: 42}
