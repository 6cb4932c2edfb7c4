# A tablet every 12 hours, in a population whose patients clear the drug at different rates and sometimes miss a dose.
# One compartment with first-order absorption; the drug is an imaginary one. Units are mg, litres and hours.
name: Repeated oral dosing with missed doses
parameters:
  dose: 250
  adherence: 0.9   # the chance that a dose is taken
  toxic_level: 14
  effective_level: 2
inputs:
  clearance: lognormal(mean=4, sd=1.2)
  volume: lognormal(mean=45, sd=9)
  absorption: lognormal(mean=1, sd=0.3)
correlation:
  - [clearance, volume, 0.5]
state: {gut: 0, body: 0, doses: 0}
let:
  concentration: body/volume
# Between doses the equations have no noise.
sde:
  dgut: -absorption*gut*dt
  dbody: (absorption*gut - clearance*concentration)*dt
events:
  - every: 12
    from: 0
    do: |
      if bernoulli(adherence):
        gut += dose
        doses += 1
# With no dates, integral and ever follow the continuous path.
time: {end: 119}
outputs:
  level:
    value: concentration
    at: [3, 12, 51, 60, 99, 108]   # peaks and troughs on days 1, 3 and 5
  exposure: integral(concentration)
  ever_toxic: ever(concentration > toxic_level)
  too_low_at_the_end: concentration < effective_level
  doses_taken:
    value: doses
    expect: 10*adherence
run: {paths: 2e5, seed: 42}
