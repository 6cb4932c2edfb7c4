# fit: {w: 2.44598, t: 3.8922}
# The margin of stress is normal, so its chance is in closed form; the area was minimised along the constraint.
# The area hardly changes along it, while the chance changes fast across it.
parameters: {w: 4, t: 4}
inputs: {X: "normal(500, 100)", Y: "normal(1000, 100)", R: "normal(40000, 2000)"}
outputs: {fails: 600*Y/(w*t*t) + 600*X/(w*w*t) > R}
fit: {parameters: {w: [1, 6], t: [1, 6]}, minimize: w*t, subject_to: [mean(fails) <= 0.00135]}
run: {paths: 1e6}
