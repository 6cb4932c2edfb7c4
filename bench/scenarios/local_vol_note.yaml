name: The 100 local-volatility vegas of an autocallable
parameters:
  r: 0.02
  times: linspace(0, 3, 10)
  levels: linspace(0.4, 1.75, 10)
  surface: "[[0.2 + 0.12*(1 - s)*exp(-u/3) + 0.03*(1 - s)^2 for s in levels] for u in times]"
tables:
  vol: {x: times, y: levels, z: surface, beyond: constant}
state: {S: 1, paid: 0}
step: |
  v = vol(t, S)
  S *= exp((r - v^2/2)*dt + v*sqrt(dt)*normal())
time: {end: 3, steps: 156}
events:
  - every: 0.25
    do: |
      if t > 0.9 and S >= 1:
        paid = exp(-r*t)*(100 + 8*t)
        stop
      if t == 3: paid = 100*exp(-r*t)*(S if S < 0.6 else 1)
outputs:
  note: paid
sensitivities: [vol]
run: {paths: 1e6}
