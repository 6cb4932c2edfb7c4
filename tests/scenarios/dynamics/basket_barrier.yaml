# Each asset meets the barrier with the chance that the reflection principle gives, and they are independent.
state: {S: [1, 1, 1]}
noise: {dW: {size: 3}}
sde: {dS: 0.3*S*dW}
time: {end: 1}
outputs: {none: {value: not ever(any(S < 0.7)), expect: 0.3757101982383573}, e: {value: sum(ever(S < 0.7)), expect: 0.8352607949833639}}
run: {paths: 2e5}
