name: A ring of 66 saturating conversions, which is too large to keep in registers
state: {X0: 0, X1: 1, X2: 2, X3: 3, X4: 0, X5: 1, X6: 2, X7: 3, X8: 0, X9: 1, X10: 2, X11: 3, X12: 0, X13: 1, X14: 2, X15: 3, X16: 0, X17: 1, X18: 2, X19: 3, X20: 0, X21: 1}
reactions:
  r0: {equation: X0 -> X1, propensity: X0/(1 + X1)}
  r1: {equation: X1 -> X2, mass_action: 0.2}
  r2: {equation: X2 -> X3, mass_action: 0.3}
  r3: {equation: X3 -> X4, propensity: X3/(1 + X4)}
  r4: {equation: X4 -> X5, mass_action: 0.5}
  r5: {equation: X5 -> X6, mass_action: 0.6}
  r6: {equation: X6 -> X7, propensity: X6/(1 + X7)}
  r7: {equation: X7 -> X8, mass_action: 0.1}
  r8: {equation: X8 -> X9, mass_action: 0.2}
  r9: {equation: X9 -> X10, propensity: X9/(1 + X10)}
  r10: {equation: X10 -> X11, mass_action: 0.4}
  r11: {equation: X11 -> X12, mass_action: 0.5}
  r12: {equation: X12 -> X13, propensity: X12/(1 + X13)}
  r13: {equation: X13 -> X14, mass_action: 0.7}
  r14: {equation: X14 -> X15, mass_action: 0.1}
  r15: {equation: X15 -> X16, propensity: X15/(1 + X16)}
  r16: {equation: X16 -> X17, mass_action: 0.3}
  r17: {equation: X17 -> X18, mass_action: 0.4}
  r18: {equation: X18 -> X19, propensity: X18/(1 + X19)}
  r19: {equation: X19 -> X20, mass_action: 0.6}
  r20: {equation: X20 -> X21, mass_action: 0.7}
  r21: {equation: X21 -> X0, propensity: X21/(1 + X0)}
  r22: {equation: X0 -> X4, mass_action: 0.2}
  r23: {equation: X1 -> X5, mass_action: 0.3}
  r24: {equation: X2 -> X6, propensity: X2/(1 + X6)}
  r25: {equation: X3 -> X7, mass_action: 0.5}
  r26: {equation: X4 -> X8, mass_action: 0.6}
  r27: {equation: X5 -> X9, propensity: X5/(1 + X9)}
  r28: {equation: X6 -> X10, mass_action: 0.1}
  r29: {equation: X7 -> X11, mass_action: 0.2}
  r30: {equation: X8 -> X12, propensity: X8/(1 + X12)}
  r31: {equation: X9 -> X13, mass_action: 0.4}
  r32: {equation: X10 -> X14, mass_action: 0.5}
  r33: {equation: X11 -> X15, propensity: X11/(1 + X15)}
  r34: {equation: X12 -> X16, mass_action: 0.7}
  r35: {equation: X13 -> X17, mass_action: 0.1}
  r36: {equation: X14 -> X18, propensity: X14/(1 + X18)}
  r37: {equation: X15 -> X19, mass_action: 0.3}
  r38: {equation: X16 -> X20, mass_action: 0.4}
  r39: {equation: X17 -> X21, propensity: X17/(1 + X21)}
  r40: {equation: X18 -> X0, mass_action: 0.6}
  r41: {equation: X19 -> X1, mass_action: 0.7}
  r42: {equation: X20 -> X2, propensity: X20/(1 + X2)}
  r43: {equation: X21 -> X3, mass_action: 0.2}
  r44: {equation: X0 -> X7, mass_action: 0.3}
  r45: {equation: X1 -> X8, propensity: X1/(1 + X8)}
  r46: {equation: X2 -> X9, mass_action: 0.5}
  r47: {equation: X3 -> X10, mass_action: 0.6}
  r48: {equation: X4 -> X11, propensity: X4/(1 + X11)}
  r49: {equation: X5 -> X12, mass_action: 0.1}
  r50: {equation: X6 -> X13, mass_action: 0.2}
  r51: {equation: X7 -> X14, propensity: X7/(1 + X14)}
  r52: {equation: X8 -> X15, mass_action: 0.4}
  r53: {equation: X9 -> X16, mass_action: 0.5}
  r54: {equation: X10 -> X17, propensity: X10/(1 + X17)}
  r55: {equation: X11 -> X18, mass_action: 0.7}
  r56: {equation: X12 -> X19, mass_action: 0.1}
  r57: {equation: X13 -> X20, propensity: X13/(1 + X20)}
  r58: {equation: X14 -> X21, mass_action: 0.3}
  r59: {equation: X15 -> X0, mass_action: 0.4}
  r60: {equation: X16 -> X1, propensity: X16/(1 + X1)}
  r61: {equation: X17 -> X2, mass_action: 0.6}
  r62: {equation: X18 -> X3, mass_action: 0.7}
  r63: {equation: X19 -> X4, propensity: X19/(1 + X4)}
  r64: {equation: X20 -> X5, mass_action: 0.2}
  r65: {equation: X21 -> X6, mass_action: 0.3}
time: {end: 2}
outputs: {X0: X0, exposure: integral(X1)}
run: {paths: 20011}
