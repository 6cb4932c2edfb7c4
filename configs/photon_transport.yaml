# A pencil of light enters a slab that scatters and absorbs, such as tissue. The refractive index is the same inside
# and out. A photon carries a weight, and leaves a part of it at each collision. Lengths are in cm.
name: Photon transport in a slab
parameters:
  mu_a: 10      # absorption coefficient
  mu_s: 90      # scattering coefficient
  g: 0.75       # mean cosine of the scattering angle; not 0
  depth: 0.02
  mu_t: mu_a + mu_s
functions:
  henyey_greenstein(xi): clamp((1 + g^2 - ((1 - g^2)/(1 - g + 2*g*xi))^2) / (2*g), -1, 1)
state:
  position: [0, 0, 0]
  direction: [0, 0, 1]
  weight: 1
  collisions: 0
# The absorbed fraction of the light, by depth.
tallies:
  absorbed:
    range: [0, depth]
    bins: 10
# There is no `time`, so a path runs until `stop`. One step is one flight.
step: |
  position += direction * exponential(rate=mu_t)
  if position[2] < 0 or position[2] > depth:
    stop
  collisions += 1
  tally(absorbed, position[2], weight * mu_a/mu_t)
  weight *= mu_s/mu_t
  cosine = henyey_greenstein(uniform())
  sideways = normalize(cross(direction, unit_vector(3)))
  direction = cosine*direction + sqrt(1 - cosine^2)*sideways
outputs:
  # The first two values are van de Hulst's, for these parameters.
  reflected:
    value: weight * (position[2] < 0)
    expect: {mean: 0.09739, tolerance: 2e-5}
  transmitted:
    value: weight * (position[2] > depth)
    expect: {mean: 0.66096, tolerance: 2e-5}
  unscattered:
    value: collisions == 0
    expect: exp(-mu_t*depth)
run: {paths: 4e6, seed: 42}
