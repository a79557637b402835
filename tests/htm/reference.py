"""A slow, obvious pooler and memory, written from the papers' rules. The fast ones must match them."""

import math
from dataclasses import dataclass, field

import numpy as np

ONE = 10_000
WORD = 2**64


def fixed(permanence):
    return round(permanence * ONE)


def derive(key, label):
    word = (key + (label + 1) * 0x9E3779B97F4A7C15) % WORD
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % WORD
    word = (word ^ word >> 27) * 0x94D049BB133111EB % WORD
    return word ^ word >> 31


def below(key, count):
    return key % 2**32 * count >> 32


class Pooler:
    """Starts from a new pooler's settings and random draws, and shares nothing else with it."""

    def __init__(self, model):
        self.settings = model
        self.pool = ~np.isnan(model.permanences)
        self.permanences = np.round(np.nan_to_num(model.permanences) * ONE).astype(int)
        self.tie_breakers = model.state.topology.tie_breakers.copy()
        self.count = len(self.pool)
        self.active_duty, self.overlap_duty, self.floors = np.zeros((3, self.count), np.float32)
        self.neighbours = [self.neighbourhood(column) for column in range(self.count)]
        self.steps = 0

    def neighbourhood(self, column):
        radius, shape = self.settings.inhibition_radius, np.atleast_1d(self.settings.columns)
        if radius is None:
            return np.arange(self.count)
        places = np.array(np.unravel_index(np.arange(self.count), shape)).T
        distances = np.abs(places - places[column])
        if self.settings.wrap:
            distances = np.minimum(distances, shape - distances)
        return np.flatnonzero((distances <= radius).all(axis=1))

    def step(self, bits, learn):
        settings, density = self.settings, self.settings.active / self.count
        overlaps = ((self.permanences >= fixed(settings.connected)) & self.pool) @ bits.astype(int)
        stimulated = overlaps >= settings.stimulus_threshold
        boosts = np.array([math.exp(settings.boost * (density - float(duty))) for duty in self.active_duty])
        scores = (overlaps * boosts * stimulated).astype(np.float32)
        if settings.inhibition_radius is None:
            ranked = sorted(np.flatnonzero(stimulated), key=lambda column: (-scores[column], column))
            winners = sorted(ranked[: settings.active])
        else:
            scores += self.tie_breakers * stimulated
            winners = [
                column
                for column, near in enumerate(self.neighbours)
                if stimulated[column]
                and (scores[near] > scores[column]).sum() < max(round(density * len(near)), 1)
            ]
        if learn:
            self.learn(bits, stimulated, winners)
        return winners

    def learn(self, bits, stimulated, winners):
        settings = self.settings
        self.steps += 1
        weight = np.float32(1 / min(self.steps, settings.duty_period))
        won = np.isin(np.arange(self.count), winners)
        self.active_duty = np.maximum(self.active_duty * (1 - weight), 1e-20) + weight * won
        self.overlap_duty = np.maximum(self.overlap_duty * (1 - weight), 1e-20) + weight * stimulated
        for column in winners:
            self.change(column, np.where(bits, fixed(settings.increment), -fixed(settings.decrement)))
        for column in np.flatnonzero(self.overlap_duty < self.floors):
            self.change(column, fixed(settings.connected) // 10)
        if self.steps % 50 == 0:
            self.floors[:] = [
                float(self.overlap_duty[near].max()) * settings.min_duty_share for near in self.neighbours
            ]

    def change(self, column, amounts):
        self.permanences[column] = np.clip(self.permanences[column] + amounts, 0, ONE) * self.pool[column]


@dataclass(eq=False)
class Segment:
    cell: int
    born: int
    used: int
    synapses: dict = field(default_factory=dict)


class Memory:
    """Takes its settings from a `TemporalMemory`."""

    def __init__(self, model):
        self.settings = model
        self.segments = []
        self.steps = 0
        self.reset()

    def reset(self):
        self.active, self.winners = set(), set()

    def column(self, cell):
        return cell // self.settings.cells_per_column

    def cells(self, column):
        return range(column * self.settings.cells_per_column, (column + 1) * self.settings.cells_per_column)

    def potential(self, segment):
        return len(segment.synapses.keys() & self.active)

    def is_active(self, segment):
        firing = [segment.synapses[cell] for cell in segment.synapses.keys() & self.active]
        return sum(p >= fixed(self.settings.connected) for p in firing) >= self.settings.activation_threshold

    def is_matching(self, segment):
        return self.potential(segment) >= self.settings.matching_threshold

    def predictive(self):
        return {segment.cell for segment in self.segments if self.is_active(segment)}

    def step(self, columns, learn, external=(), external_winners=()):
        if learn:
            self.forget(len(columns))
        active, winners, bursts = set(), set(), 0
        for column in columns:
            own = [segment for segment in self.segments if self.column(segment.cell) == column]
            learning = [segment for segment in own if self.is_active(segment)]
            if learning:
                active |= {segment.cell for segment in learning}
                winners |= {segment.cell for segment in learning}
            else:
                bursts += 1
                winner, learning = self.burst(column, own, learn)
                active |= set(self.cells(column))
                winners.add(winner)
            for segment in learning if learn else []:
                self.reinforce(segment)
        for segment in list(self.segments) if learn else []:
            if self.column(segment.cell) not in columns and self.is_matching(segment):
                self.adapt(segment, -fixed(self.settings.punishment), 0)
        self.active = active | {self.settings.cells + cell for cell in external}
        self.winners = winners | {self.settings.cells + cell for cell in external_winners}
        self.steps += 1
        return bursts / max(len(columns), 1)

    def burst(self, column, own, learn):
        if matching := [segment for segment in own if self.is_matching(segment)]:
            best = max(matching, key=lambda segment: (self.potential(segment), -segment.born))
            return best.cell, [best]
        counts = {cell: sum(segment.cell == cell for segment in own) for cell in self.cells(column)}
        fewest = [cell for cell, count in counts.items() if count == min(counts.values())]
        winner = fewest[below(derive(derive(self.settings.seed, self.steps), ~column), len(fewest))]
        if not (learn and self.winners):
            return winner, []
        if counts[winner] == self.settings.segments_per_cell:
            self.segments.remove(min((s for s in own if s.cell == winner), key=lambda s: (s.used, s.born)))
        self.segments.append(Segment(winner, born=self.steps, used=self.steps))
        return winner, self.segments[-1:]

    def reinforce(self, segment):
        settings = self.settings
        segment.used = self.steps
        if segment.synapses:
            self.adapt(segment, fixed(settings.increment), -fixed(settings.decrement))
        key = derive(derive(derive(settings.seed, self.steps), segment.cell), segment.born)
        candidates = sorted(self.winners)
        while candidates and self.potential(segment) < settings.new_synapses:
            place = below(derive(key, len(candidates)), len(candidates))
            candidates[place], candidates[-1] = candidates[-1], candidates[place]
            source = candidates.pop()
            if source not in segment.synapses:
                if len(segment.synapses) == settings.synapses_per_segment:
                    del segment.synapses[
                        min(segment.synapses.keys() - self.active, key=lambda c: (segment.synapses[c], c))
                    ]
                segment.synapses[source] = fixed(settings.initial)

    def adapt(self, segment, active_change, other_change):
        changed = {
            c: p + (active_change if c in self.active else other_change) for c, p in segment.synapses.items()
        }
        segment.synapses = {cell: min(p, ONE) for cell, p in changed.items() if p > 0}
        if not segment.synapses:
            self.segments.remove(segment)

    def forget(self, new):
        cap = self.settings.max_segments
        if len(self.segments) + new > cap:
            excess = len(self.segments) - (cap - max(cap // 4, new))
            cutoff = sorted(segment.used for segment in self.segments)[excess - 1]
            self.segments = [segment for segment in self.segments if segment.used > cutoff]

    def listing(self):
        ordered = sorted(self.segments, key=lambda segment: (segment.cell, segment.born))
        return [(s.cell, {cell: p / ONE for cell, p in s.synapses.items()}) for s in ordered]
