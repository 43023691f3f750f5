#!/bin/bash
# Checks and sweeps the job's nodes: sbatch --nodes=128 sweep.sbatch [SWEEP_OPTION...]
# To go on with job 123: FOLDER=gpupath-123 sbatch --nodelist=ITS_NODES sweep.sbatch
#SBATCH --job-name=gpupath
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=30
#SBATCH --no-requeue
folder=${FOLDER:-gpupath-$SLURM_JOB_ID}
mkdir -p "$folder"
srun gpupath-mpi check --save "$folder/nodes"
checked=$?
srun --cpu-bind=none gpupath-mpi sweep --save "$folder" --resume "$@" && exit $checked
