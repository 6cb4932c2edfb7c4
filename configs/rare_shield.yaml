# Photons enter a slab head on. At each collision they are absorbed, or scattered in any direction.
# Lengths are in mean free paths. The tally gives the collisions by depth, which fall a millionfold.
name: A thick shield
parameters: {thickness: 18, albedo: 0.6}
state: {depth: 0, cosine: 1}
tallies:
  collisions: {range: [0, thickness], bins: 9}
step: |
  depth += cosine*exponential(rate=1)
  if depth < 0 or depth > thickness: stop
  tally(collisions, depth)
  if uniform() > albedo: stop
  cosine = uniform(-1, 1)
outputs:
  passes: {value: depth > thickness, precision: {rel: 0.05}}
  returns: depth < 0
rare: passes
