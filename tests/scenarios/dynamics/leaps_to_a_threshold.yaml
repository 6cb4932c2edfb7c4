# The mean time is the sum of 1/k from 1001 to 2000.
state: {X: 2000}
reactions: {decay: {equation: X -> 0, mass_action: 1}}
events: [{when: X <= 1000, do: stop}]
outputs: {t: {value: t, expect: 0.6928972430599376}}
run: {method: tau_leap, paths: 2e4}
