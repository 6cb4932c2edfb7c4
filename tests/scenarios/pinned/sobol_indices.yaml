inputs: {X1: "uniform(-pi, pi)", X2: "uniform(-pi, pi)", X3: "uniform(-pi, pi)"}
outputs: {Y: sin(X1) + 7*sin(X2)^2 + 0.1*X3^4*sin(X1)}
run: {paths: 20011, seed: 8}
