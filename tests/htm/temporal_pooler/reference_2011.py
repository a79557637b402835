"""A slow, obvious temporal pooler, written from the rules of 2011. The fast one must match it."""

from dataclasses import dataclass

from tests.htm.reference import Memory, Segment, below, derive, fixed


@dataclass
class Update:
    cell: int
    segment: Segment | None  # None asks for a new one
    heard: int
    grows: bool


class TemporalPooler(Memory):
    """Takes its settings from an `htm.TemporalPooler`, and the upkeep of segments from the slow memory."""

    def __init__(self, model):
        self.history, self.made = {}, 0  # by step: the active cells and the learning cells
        super().__init__(model)

    def reset(self):
        self.history[self.steps - 1] = set(), set()
        self.queue, self.expecting, self.through_learning, self.matches = [], set(), set(), {}

    def step(self, columns, learn):
        if learn:
            predicted = [cell for cell in self.expecting if self.column(cell) in columns]
            self.forget(min(len(columns) + len(predicted), self.settings.max_segments))
        active, learning = self.history[self.steps] = self.activate(columns)
        self.predict(active, learning)
        if not learn:
            self.queue = []
        self.apply(learning)
        self.steps += 1
        return active | self.expecting

    def activate(self, columns):
        active, learning = set(), set()
        for column in columns:
            cells = set(self.cells(column))
            active |= cells & self.expecting or cells
            learning |= cells & self.through_learning
            if not cells & self.through_learning:
                cell = self.best_matching_cell(column)
                active.add(cell)
                learning.add(cell)
                self.queue_match(cell)
        return active, learning

    def best_matching_cell(self, column):
        if matched := [cell for cell in self.cells(column) if cell in self.matches]:
            return max(matched, key=lambda cell: self.matches[cell][:2])
        counts = {cell: sum(each.cell == cell for each in self.segments) for cell in self.cells(column)}
        fewest = [cell for cell, count in counts.items() if count == min(counts.values())]
        return fewest[below(derive(derive(self.settings.seed, self.steps), ~column), len(fewest))]

    def queue_match(self, cell):
        segment = self.matches[cell][2] if cell in self.matches else None
        self.queue.append(Update(cell, segment, self.steps - 1, grows=True))

    def predict(self, active, learning):
        self.active = learning
        self.through_learning = self.predictive()
        self.active = active
        self.expecting = self.predictive()
        self.queue += [Update(s.cell, s, self.steps, grows=False) for s in self.segments if self.is_active(s)]
        for cell in sorted(self.expecting - learning):
            self.queue_match(cell)
        matching = [(self.potential(s), -s.born, s) for s in self.segments if self.is_matching(s)]
        self.matches = {match[2].cell: match for match in sorted(matching)}

    def apply(self, learning):
        updates, self.queue = self.queue, []
        for update in updates:
            self.active, learners = self.history[update.heard]
            alive = update.segment in self.segments
            if update.cell in learning:
                if alive or update.segment is None:
                    self.strengthen(update, learners)
            elif update.cell not in self.expecting:
                if alive:
                    self.adapt(update.segment, -fixed(self.settings.punishment), 0)
            elif self.steps - update.heard < self.settings.reach:
                self.queue.append(update)

    def strengthen(self, update, learners):
        settings, segment = self.settings, update.segment
        candidates = sorted(cell for cell in learners if self.column(cell) != self.column(update.cell))
        if segment is not None:
            self.adapt(segment, fixed(settings.increment), -fixed(settings.decrement))
            segment.used = self.steps
        elif candidates and len(self.segments) < settings.max_segments:
            segment = self.create(update.cell)
        if update.grows and segment in self.segments:
            self.grow(segment, candidates, update.heard)

    def create(self, cell):
        own = [segment for segment in self.segments if segment.cell == cell]
        if len(own) == self.settings.segments_per_cell:
            self.segments.remove(min(own, key=lambda segment: (segment.used, segment.born)))
        self.segments.append(Segment(cell, born=self.made, used=self.steps))
        self.made += 1
        return self.segments[-1]

    def grow(self, segment, candidates, heard):
        key = derive(derive(derive(self.settings.seed, self.steps), segment.born), heard)
        while candidates and self.potential(segment) < self.settings.new_synapses:
            place = below(derive(key, len(candidates)), len(candidates))
            candidates[place], candidates[-1] = candidates[-1], candidates[place]
            source, synapses = candidates.pop(), segment.synapses
            if source not in synapses:
                if len(synapses) == self.settings.synapses_per_segment:
                    del synapses[min(synapses.keys() - self.active, key=lambda cell: (synapses[cell], cell))]
                synapses[source] = fixed(self.settings.initial)
