# Waiting at one desk with random arrivals and skewed service times (an M/G/1 queue), by Lindley's recursion.
# The queue starts empty. One step is one customer, and times are in minutes.
name: Waiting times at a single desk
parameters:
  arrival_rate: 0.14
  mean_service: 5
  sd_service: 4
  utilisation: arrival_rate * mean_service
state: {wait: 0}
step: wait = pos(wait + gamma(mean=mean_service, sd=sd_service) - exponential(rate=arrival_rate))
time: {steps: 300}
outputs:
  warming_up:
    value: wait
    at: [1, 5, 20, 50]
  # After 300 customers the queue is close to its steady state, where Pollaczek and Khinchine's formula holds.
  steady_wait:
    value: wait
    quantiles: [0.9]
    expect: arrival_rate * (mean_service^2 + sd_service^2) / (2*(1 - utilisation))
  has_to_wait:
    value: wait > 0
    expect: utilisation
  waits_over_half_an_hour: wait > 30
run: {paths: 3e5, seed: 42}
