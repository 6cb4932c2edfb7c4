# The master equation is too large. By Dynkin's formula, a count's change less the integral of its drift has the mean 0.
use: vilar
outputs:
  mRNA_of_A:
    value: MA - integral(alpha_A*DA + alpha_A_bound*DpA - delta_MA*MA)
    expect: 0
  mRNA_of_R:
    value: MR - integral(alpha_R*DR + alpha_R_bound*DpR - delta_MR*MR)
    expect: 0
  all_R:
    value: R + C - integral(beta_R*MR - delta_R*R)
    expect: 0
  all_A:
    value: A + C + DpA + DpR - integral(beta_A*MA - delta_A*(A + C))
    expect: 0
  complex:
    value: C - integral(gamma_C*A*R - delta_A*C)
    expect: 0
