use: ../../splits/decisions.yaml
