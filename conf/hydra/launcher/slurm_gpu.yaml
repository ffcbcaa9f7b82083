# One GPU for each job on a SLURM cluster.
defaults:
  - submitit_slurm

partition: null  # the cluster's default
timeout_min: 60
cpus_per_task: 4
mem_gb: 32
gres: gpu:1
array_parallelism: 20
