"""Running gpupath-mpi for a test."""

import json
import subprocess
from pathlib import Path

from support.cluster import OPEN_MPI, Cluster
from support.transfers import TransferCase

SAMPLES = Path(__file__).resolve().parent / "samples"


def named(answer, *fields):
    return [tuple(suspect[field] for field in fields or ("kind", "name", "problem")) for suspect in answer["suspects"]]


class ClusterCase(TransferCase):
    mpi = OPEN_MPI

    def make(self, nodes, **options):
        self.cluster = self.enter(Cluster(nodes, **options))
        return self.cluster

    def launch(self, *arguments, settings=(), **options):
        job = subprocess.Popen(self.cluster.command(self.mpi, *arguments, **options), cwd=self.folder, env={**self.mpi.environment(), **dict(settings)},
                               stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.addCleanup(job.communicate)
        # So that the launcher ends its ranks.
        self.addCleanup(job.terminate)
        return job

    def finish(self, job, status):
        job.out, job.err = job.communicate(timeout=300)
        self.assertEqual(job.returncode, status, job.out[:3000] + job.err)
        return job

    def sweep(self, *arguments, status, **options):
        return self.answer_of(self.launch("sweep", "--json", *arguments, **options), status)

    def answer_of(self, job, status):
        # MPICH's launcher adds its own words to standard output when a job is aborted.
        return json.JSONDecoder().raw_decode(self.finish(job, status).out)[0]

    def report(self, *arguments, status, **options):
        done = subprocess.run([self.mpi.program, "report", *map(str, arguments)], cwd=self.folder, capture_output=True, text=True, timeout=120, **options)
        self.assertEqual(done.returncode, status, done.stdout[:3000] + done.stderr)
        return done
