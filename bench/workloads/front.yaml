name: Noisy Allen-Cahn equation on a ring of 64 cells
parameters: {n: 64, diffusion: 4, sigma: 0.5}
state: {u: zeros(n)}
step: |
  curvature = [u[(i + n - 1) % n] - 2*u[i] + u[(i + 1) % n] for i in range(n)]
  u += (diffusion*curvature + u - u^3)*dt + sigma*sqrt(dt)*normal(zeros(n), 1)
time: {end: 2, steps: 100}
outputs:
  result: mean(u^2)
