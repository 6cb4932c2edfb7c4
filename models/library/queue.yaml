name: Single-server queue
description: Customers' waits in an M/M/1 queue, by Lindley's recursion
# Lindley (1952), "The theory of queues with a single server". Each step is one customer, and W is their wait.
parameters:
  arrival_rate: 0.8   # customers arriving in a unit of time
  service_rate: 1     # customers that a busy server finishes in a unit of time; above arrival_rate
  steps: 100          # number of customers after the first
functions:
  # Replace these for other laws.
  time_to_arrival(): exponential(rate=arrival_rate)
  service_time(): exponential(rate=service_rate)
# The queue starts in its steady state. To start it empty, which any rates allow, write state: {W: 0}.
state:
  W: exponential(rate=service_rate - arrival_rate) * (uniform() < arrival_rate/service_rate)
step: W = pos(W + service_time() - time_to_arrival())
time: {steps: steps}
outputs:
  mean_wait:
    value: path_mean(W)
    expect: arrival_rate/service_rate / (service_rate - arrival_rate)
  share_waiting:
    value: path_mean(W > 0)
    expect: arrival_rate/service_rate
