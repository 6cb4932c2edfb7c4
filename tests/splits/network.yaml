name: A ring of 66 conversions, which keeps its counts in memory and sums all propensities
parameters: {k: 0.3}
state: {X0: 0, X1: 1, X2: 2, X3: 3, X4: 0, X5: 1, X6: 2, X7: 3, X8: 0, X9: 1, X10: 2, X11: 3, X12: 0, X13: 1, X14: 2, X15: 3, X16: 0, X17: 1, X18: 2, X19: 3, X20: 0, X21: 1, X22: 2, X23: 3, X24: 0, X25: 1, X26: 2, X27: 3, X28: 0, X29: 1, X30: 2, X31: 3, X32: 0, X33: 1, X34: 2, X35: 3, X36: 0, X37: 1, X38: 2, X39: 3, X40: 0, X41: 1, X42: 2, X43: 3, X44: 0, X45: 1, X46: 2, X47: 3, X48: 0, X49: 1, X50: 2, X51: 3, X52: 0, X53: 1, X54: 2, X55: 3, X56: 0, X57: 1, X58: 2, X59: 3}
reactions:
  r0: {equation: X0 -> X1, propensity: X0/(1 + X1)}
  r1: {equation: X1 -> X2, mass_action: k}
  r2: {equation: X2 -> X3, mass_action: 0.3}
  r3: {equation: X3 -> X4, propensity: X3/(1 + X4)}
  r4: {equation: X4 -> X5, mass_action: 0.5}
  r5: {equation: X5 -> X6, mass_action: k}
  r6: {equation: X6 -> X7, propensity: X6/(1 + X7)}
  r7: {equation: X7 -> X8, mass_action: k}
  r8: {equation: X8 -> X9, mass_action: 0.2}
  r9: {equation: X9 -> X10, propensity: X9/(1 + X10)}
  r10: {equation: X10 -> X11, mass_action: 0.4}
  r11: {equation: X11 -> X12, mass_action: k}
  r12: {equation: X12 -> X13, propensity: X12/(1 + X13)}
  r13: {equation: X13 -> X14, mass_action: k}
  r14: {equation: X14 -> X15, mass_action: 0.1}
  r15: {equation: X15 -> X16, propensity: X15/(1 + X16)}
  r16: {equation: X16 -> X17, mass_action: 0.3}
  r17: {equation: X17 -> X18, mass_action: k}
  r18: {equation: X18 -> X19, propensity: X18/(1 + X19)}
  r19: {equation: X19 -> X20, mass_action: k}
  r20: {equation: X20 -> X21, mass_action: 0.7}
  r21: {equation: X21 -> X22, propensity: X21/(1 + X22)}
  r22: {equation: X22 -> X23, mass_action: 0.2}
  r23: {equation: X23 -> X24, mass_action: k}
  r24: {equation: X24 -> X25, propensity: X24/(1 + X25)}
  r25: {equation: X25 -> X26, mass_action: k}
  r26: {equation: X26 -> X27, mass_action: 0.6}
  r27: {equation: X27 -> X28, propensity: X27/(1 + X28)}
  r28: {equation: X28 -> X29, mass_action: 0.1}
  r29: {equation: X29 -> X30, mass_action: k}
  r30: {equation: X30 -> X31, propensity: X30/(1 + X31)}
  r31: {equation: X31 -> X32, mass_action: k}
  r32: {equation: X32 -> X33, mass_action: 0.5}
  r33: {equation: X33 -> X34, propensity: X33/(1 + X34)}
  r34: {equation: X34 -> X35, mass_action: 0.7}
  r35: {equation: X35 -> X36, mass_action: k}
  r36: {equation: X36 -> X37, propensity: X36/(1 + X37)}
  r37: {equation: X37 -> X38, mass_action: k}
  r38: {equation: X38 -> X39, mass_action: 0.4}
  r39: {equation: X39 -> X40, propensity: X39/(1 + X40)}
  r40: {equation: X40 -> X41, mass_action: 0.6}
  r41: {equation: X41 -> X42, mass_action: k}
  r42: {equation: X42 -> X43, propensity: X42/(1 + X43)}
  r43: {equation: X43 -> X44, mass_action: k}
  r44: {equation: X44 -> X45, mass_action: 0.3}
  r45: {equation: X45 -> X46, propensity: X45/(1 + X46)}
  r46: {equation: X46 -> X47, mass_action: 0.5}
  r47: {equation: X47 -> X48, mass_action: k}
  r48: {equation: X48 -> X49, propensity: X48/(1 + X49)}
  r49: {equation: X49 -> X50, mass_action: k}
  r50: {equation: X50 -> X51, mass_action: 0.2}
  r51: {equation: X51 -> X52, propensity: X51/(1 + X52)}
  r52: {equation: X52 -> X53, mass_action: 0.4}
  r53: {equation: X53 -> X54, mass_action: k}
  r54: {equation: X54 -> X55, propensity: X54/(1 + X55)}
  r55: {equation: X55 -> X56, mass_action: k}
  r56: {equation: X56 -> X57, mass_action: 0.1}
  r57: {equation: X57 -> X58, propensity: X57/(1 + X58)}
  r58: {equation: X58 -> X59, mass_action: 0.3}
  r59: {equation: X59 -> X0, mass_action: k}
  r60: {equation: X0 -> X4, propensity: X0/(1 + X4)}
  r61: {equation: X1 -> X5, mass_action: k}
  r62: {equation: X2 -> X6, mass_action: 0.7}
  r63: {equation: X3 -> X7, propensity: X3/(1 + X7)}
  r64: {equation: X4 -> X8, mass_action: 0.2}
  r65: {equation: X5 -> X9, mass_action: k}
time: {end: 2}
outputs: {X0: X0, exposure: integral(X1)}
run: {paths: 20011}
