# The outputs depend on t alone.
state: {n: 1}
reactions: {idle: {equation: n -> n, mass_action: 1}}
time: {end: 365}
outputs:
  top: {value: path_max(n*sin(2*pi*t + 0.3)), expect: 1}
  first: {value: "first_time(sin(2*pi*t) > 0.5, 9)", expect: 0.08333333333333333}
  area: {value: integral(t % 1 < 0.01), expect: 3.65}
run: {paths: 100}
