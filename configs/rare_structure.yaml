# A portal frame collapses by any of three mechanisms: its beam sags, it sways, or both at once.
# Each needs plastic hinges at some of five sections. Plain paths would meet about one collapse in ten billion.
name: Collapse of a portal frame
parameters: {height: 5, span: 10, capacity: 200}
inputs:
  M: lognormal(mean=capacity + zeros(5), sd=0.1*capacity)   # the plastic moments, in kNm
  wind: gumbel(mean=30, sd=6)                               # kN
  snow: gumbel(mean=45, sd=6)
let:
  sags: snow*span/2 > M[1] + 2*M[2] + M[3]
  sways: wind*height > M[0] + M[1] + M[3] + M[4]
  both: wind*height + snow*span/2 > M[0] + 2*M[2] + 2*M[3] + M[4]
outputs:
  collapses: {value: sags or sways or both, precision: {rel: 0.02}}
  wind_at_collapse: {value: wind, given: sags or sways or both}
rare: collapses
