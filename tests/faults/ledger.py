"""What the store has been offered and has acknowledged, as seen from between it and its clients."""

import threading
from collections import Counter
from contextlib import suppress

from lz_api.protocol import replay_pb2 as pb
from lz_workloads.formats.records import BadRecord, parse, unseal

RISING = ("games", "positions", "evaluations", "step", "generation", "epoch", "running_seconds")


class Ledger:
    def __init__(self):
        self.offered, self.acknowledged = {}, set()  # positions by id, and ids
        self.offered_networks, self.acknowledged_networks = set(), set()
        self.last_checkpoint = pb.FileHeader()
        self.spoilt_on_disk = {}  # the ids of games, by what was put in their place
        self.faults, self._highest, self._lock = [], pb.Progress(), threading.Lock()

    def offer(self, records):
        self.offered |= {record.id: len(unseal(record).trained_turns) for record in records}

    def acknowledge(self, records, receipt):
        refused = {refusal.id for refusal in receipt.refusals}
        self.acknowledged |= {record.id for record in records} - refused

    def offer_file(self, header):
        if header.kind == pb.NETWORK:
            self.offered_networks.add((header.epoch, header.sha256))

    def acknowledge_file(self, header):
        if header.kind == pb.NETWORK:
            self.acknowledged_networks.add((header.epoch, header.sha256))
        else:
            self.last_checkpoint = header

    def check_counters(self, ask):
        """The store has to stand at least where it did before it was asked."""
        with self._lock:
            step, networks = self.last_checkpoint.step, len(self.acknowledged_networks)
            progress = ask()
            if progress.step < step or progress.generation < networks:
                self.faults.append("an acknowledged network or checkpoint is lost")
            for name in RISING:
                if getattr(progress, name) < getattr(self._highest, name):
                    self.faults.append(f"the counter {name} went back")
            self._highest = progress
            return progress

    def audit(self, folder):
        """Of a run that has stopped. Returns every fault that has been found."""
        progress, found = self.check_counters(folder.progress), Counter()
        for content in folder.records():
            with suppress(BadRecord):
                found[self.spoilt_on_disk.get(content) or parse(content).id] += 1
        spoilt = set(self.spoilt_on_disk.values())
        ever_stored = set(found) | spoilt
        counts = {
            "acknowledged games are lost": len(self.acknowledged - ever_stored),
            "games are stored twice": sum(found.values()) - len(found),
            "games were never sent": len(ever_stored - set(self.offered)),
            "games are miscounted": progress.games - len(ever_stored),
            "lost games are miscounted": progress.lost_games - len(spoilt - set(found)),
            "positions are miscounted": progress.positions
            - sum(self.offered.get(game, 0) for game in ever_stored),
            "networks are doubled": max(0, progress.generation - len(self.offered_networks)),
        }
        return self.faults + [f"{abs(count)} {fault}" for fault, count in counts.items() if count]
