# Arrivals at the rate 5 each stay for a uniform time, and a fair race is run each time that sin(t) rises through 1/2.
state: {new: 0, left: 0, stayed: 0, first: 0, wins: 0}
reactions: {arrive: {equation: 0 -> new, mass_action: 5}}
events:
  - {when: new > 0, do: new = 0}
  - {when: new > 0, keep: {stay: "uniform(0, 2)"}, delay: stay, do: left += 1; stayed += stay}
  - {when: sin(t) > 0.5 and first == 0, priority: 1, cancellable: true, do: first = 1; wins += 1}
  - {when: sin(t) > 0.5 and first == 0, priority: 1, cancellable: true, do: first = 2}
  - {when: sin(t) < 0, do: first = 0}
time: {end: 8}
outputs:
  left: {value: left, expect: 35}
  stayed: {value: stayed, expect: 5*(8 - 4/3)}
  wins: {value: wins, expect: 1}
run: {paths: 4000}
