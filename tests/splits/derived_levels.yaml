# Functions of matrices and of laws, several controls, and derived quantiles, which split a plain run into groups.
use: ../../validation/suites/data/matrices-and-laws.yaml
