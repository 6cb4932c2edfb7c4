# The bond has the formula of Cox, Ingersoll and Ross, and the rate a non-central chi-squared law.
state: {r: 0.03}
sde: {dr: 0.5*(0.04 - r)*dt + 0.3*sqrt(pos(r))*dW}
time: {end: 5, steps: 20}
outputs: {bond: {value: exp(-integral(r)), expect: 0.8446608886665574}, low: {value: r < 0.001, expect: 0.1535416149}}
run: {paths: 2e5}
