# Verwer's model of air pollution: 20 species and 25 reactions, with rate constants from 1e-4 to 4e11, each uncertain.
parameters: {spread: 0.2}
inputs:
  factor: exp(spread*normal(zeros(25), 1))
state:
  NO2: 0
  NO: 0.2
  O3P: 0
  O3: 0.04
  HO2: 0
  OH: 0
  HCHO: 0.1
  CO: 0.3
  ALD: 0.01
  MEO2: 0
  C2O3: 0
  CO2: 0
  PAN: 0
  CH3O: 0
  HNO3: 0
  O1D: 0
  SO2: 0.007
  SO4: 0
  NO3: 0
  N2O5: 0
reactions:
  r0: {equation: NO2 -> NO + O3P, mass_action: "0.35*factor[0]"}
  r1: {equation: NO + O3 -> NO2, mass_action: "26.6*factor[1]"}
  r2: {equation: HO2 + NO -> NO2 + OH, mass_action: "1.23e4*factor[2]"}
  r3: {equation: HCHO -> 2 HO2 + CO, mass_action: "8.6e-4*factor[3]"}
  r4: {equation: HCHO -> CO, mass_action: "8.2e-4*factor[4]"}
  r5: {equation: HCHO + OH -> HO2 + CO, mass_action: "1.5e4*factor[5]"}
  r6: {equation: ALD -> MEO2 + HO2 + CO, mass_action: "1.3e-4*factor[6]"}
  r7: {equation: ALD + OH -> C2O3, mass_action: "2.4e4*factor[7]"}
  r8: {equation: C2O3 + NO -> NO2 + MEO2 + CO2, mass_action: "1.65e4*factor[8]"}
  r9: {equation: C2O3 + NO2 -> PAN, mass_action: "9e3*factor[9]"}
  r10: {equation: PAN -> C2O3 + NO2, mass_action: "2.2e-2*factor[10]"}
  r11: {equation: MEO2 + NO -> CH3O + NO2, mass_action: "1.2e4*factor[11]"}
  r12: {equation: CH3O -> HCHO + HO2, mass_action: "1.88*factor[12]"}
  r13: {equation: NO2 + OH -> HNO3, mass_action: "1.63e4*factor[13]"}
  r14: {equation: O3P -> O3, mass_action: "4.8e6*factor[14]"}
  r15: {equation: O3 -> O1D, mass_action: "3.5e-4*factor[15]"}
  r16: {equation: O3 -> O3P, mass_action: "1.75e-2*factor[16]"}
  r17: {equation: O1D -> 2 OH, mass_action: "1e8*factor[17]"}
  r18: {equation: O1D -> O3P, mass_action: "4.44e11*factor[18]"}
  r19: {equation: SO2 + OH -> SO4 + HO2, mass_action: "1.24e3*factor[19]"}
  r20: {equation: NO3 -> NO, mass_action: "2.1*factor[20]"}
  r21: {equation: NO3 -> NO2 + O3P, mass_action: "5.78*factor[21]"}
  r22: {equation: NO2 + O3 -> NO3, mass_action: "4.74e-2*factor[22]"}
  r23: {equation: NO3 + NO2 -> N2O5, mass_action: "1.78e3*factor[23]"}
  r24: {equation: N2O5 -> NO3 + NO2, mass_action: "3.12*factor[24]"}
time: {end: 60}
outputs: {NO2: NO2, O3: O3, HNO3: HNO3, PAN: PAN}
run: {method: ode, paths: 1e4, seed: 1}
