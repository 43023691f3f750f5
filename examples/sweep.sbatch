#!/bin/bash
# Checks and sweeps the job's nodes: sbatch --nodes=128 sweep.sbatch [SWEEP_OPTION...]
#SBATCH --job-name=gpupath
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=30
#SBATCH --open-mode=append
folder=gpupath-$SLURM_JOB_ID
mkdir -p "$folder"
srun gpupath-mpi check --save "$folder/nodes"
checked=$?
# A job that is requeued on the same nodes goes on where it stopped.
srun --cpu-bind=none gpupath-mpi sweep --save "$folder" --resume "$@" && exit $checked
