use: ../../splits/rare_copies.yaml
