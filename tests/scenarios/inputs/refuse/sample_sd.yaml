# exit 2, line 5, mentions: did you mean 'sd'
parameters:
  tests: [290, 310, 305]
outputs:
  strength: normal(mean(tests), std(tests))
