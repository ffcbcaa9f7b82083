# Processors on a SLURM cluster. A copy of this file serves as hydra/launcher=FILE.yaml.
defaults:
  - submitit_slurm

partition: null  # the cluster's default
timeout_min: 240
cpus_per_task: 8
mem_gb: 32
array_parallelism: 20
