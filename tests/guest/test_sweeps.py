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

    def test_an_emulated_cpu_is_far_below_the_predicted_ceiling(self):
        self.assertEqual(named(self.saved("plain")), [("rail", name, "below-ceiling") for name in ("rxe0", "rxe1")])

    def test_named_rails_move_gpu_memory(self):
        answer = self.saved("direct")
        self.assertEqual([rail["nic"] for rail in answer["nodes"][0]["rails"]], ["rxe0", "enx5254007e57a1"])
        self.assertEqual((named(answer), [row["error"] for row in answer["measurements"]]), ([], [None] * 4))

    def test_a_gpu_s_only_nic_is_not_left_out_when_it_is_down(self):
        self.assertEqual(named(self.saved("down")), [("rail", "rxe1", "down")])
