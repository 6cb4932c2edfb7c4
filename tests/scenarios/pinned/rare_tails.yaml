use: ../../splits/rare_tails.yaml
