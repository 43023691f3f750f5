"""gpupath-mpi over Soft-RoCE, on a machine whose two GPUs each have a NIC."""

import json

from cluster.case import named
from guest.case import GuestCase
from support.cluster import MPICH


@MPICH.needed
class Sweeps(GuestCase):
    @classmethod
    def setUpClass(cls):
        cls.out = cls.boot("sweeps")

    def saved(self, name):
        return json.loads((self.out / f"{name}.json").read_text())

    def test_rdma_and_its_rails_need_no_flags(self):
        answer = self.saved("plain")
        self.assertEqual((answer["transport"], [rail["name"] for rail in answer["rails"]]), ("rdma", ["rxe0", "rxe1"]))
        self.assertEqual([(row["error"], row["gbps"] > 0, row["latency_us"] > 0) for row in answer["measurements"]], [(None, True, True)] * 4)

    def test_gpu_memory_moves_and_a_gpu_s_only_nic_is_not_left_out_when_it_is_down(self):
        answer = self.saved("direct")
        self.assertEqual((named(answer), [row["error"] for row in answer["measurements"]]), ([("rail", "rxe1", "down")], [None] * 2))
