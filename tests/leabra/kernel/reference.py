"""Leabra as the textbook writes it: dense matrices, sorted lists and every cycle, in double precision."""

import numpy as np

from neocort.leabra import Logistic


def activation(potential):
    noise = np.linspace(-0.015, 0.015, 301)
    kernel, drive = np.exp(-(noise**2) / 0.005**2), 600 * np.maximum(potential[:, None] + noise - 0.25, 0)
    return drive / (drive + 1) @ kernel / kernel.sum()


def enhanced(weights):
    return weights**6 / (weights**6 + (1.25 * (1 - weights)) ** 6)


def inhibition(layer, excitation):
    holding = np.sort((0.75 * excitation - 0.01) / 0.1)[::-1]
    winners, losers = holding[: layer.active], holding[layer.active :]
    high, low = (winners[-1], losers[0]) if layer.inhibition == "basic" else (winners.mean(), losers.mean())
    return max(0, low + layer.q * (high - low))


def by_error(rule, x_minus, x_plus, y_minus, y_plus):
    if rule in ("delta", "generec"):
        return np.outer(y_plus - y_minus, x_minus)
    if rule == "midpoint":
        return np.outer(y_plus - y_minus, (x_minus + x_plus) / 2)
    if rule == "symmetric":
        return np.outer(y_plus - y_minus, x_minus) + np.outer(x_plus - x_minus, y_minus).T
    return np.outer(y_plus, x_plus) - np.outer(y_minus, x_minus)


class Reference:
    """A copy of a network, whose units must be all point neurons or all logistic, and its rates given."""

    def __init__(self, network):
        self.layers = {layer.name: layer for layer in network.layers}
        self.weights = {p: network.weights(p.sender, p.receiver).astype(float) for p in network.projections}
        self.connected = {projection: weights != 0 for projection, weights in self.weights.items()}
        self.biases = {name: network.biases(name).astype(float) for name in self.layers}
        self.logistic = isinstance(network.layers[0].neuron, Logistic)

    def net_input(self, name, act):
        incoming, total = [p for p in self.weights if p.receiver == name], 0
        for p in incoming:
            if self.logistic:
                total = total + p.scale * self.weights[p] @ act[p.sender]
            else:
                sender = self.layers[p.sender]
                expected = np.maximum(self.connected[p].sum(axis=1) * sender.active / sender.size, 1)
                share = p.scale / sum(each.scale for each in incoming)
                total = total + share * (enhanced(self.weights[p]) @ act[p.sender]) / expected
        return total, sum(self.connected[p].sum(axis=1) for p in incoming)

    def settle(self, clamped, cycles):
        """The activities in each cycle."""
        act = {name: np.zeros(layer.size) for name, layer in self.layers.items()}
        free = [name for name in act if name not in clamped]
        excitation, potential = dict(act), {name: act[name] + 0.15 for name in free}
        act |= {name: np.minimum(values, 1 if self.logistic else 0.95) for name, values in clamped.items()}
        trace = []
        for _ in range(cycles):
            before, act = act, dict(act)
            for name in free:
                net, fan_in = self.net_input(name, before)
                excitation[name] = excitation[name] + 0.7 * (net - excitation[name])
                if self.logistic:
                    act[name] = 1 / (1 + np.exp(-excitation[name] - self.biases[name]))
                    continue
                v, against = potential[name], 0.1 + inhibition(self.layers[name], excitation[name])
                current = (excitation[name] + self.biases[name] / fan_in) * (1 - v) + against * (0.15 - v)
                potential[name] = v + np.clip(min(0.3, 1 / against) * current, -0.025, 0.025)
                act[name] = activation(potential[name])
            trace.append(act)
        return trace

    def learn(self, minus, plus):
        for p, w in self.weights.items():
            sender, y_plus = self.layers[p.sender], plus[p.receiver]
            m = 0.5 / (0.5 - 0.4 * (0.5 - sender.active / sender.size))
            hebb = y_plus[:, None] * (m * plus[p.sender] - w)
            error = by_error(p.rule, minus[p.sender], plus[p.sender], minus[p.receiver], y_plus)
            if p.soft_bounds and not self.logistic:
                error = np.where(error > 0, error * (1 - w), error * w)
            w += p.rate * (p.k_hebb * hebb + (1 - p.k_hebb) * error) * self.connected[p]
            if not self.logistic:
                np.clip(w, 0, 1, out=w)
        for name, bias in self.biases.items():
            error = plus[name] - minus[name]
            rate = max((p.rate for p in self.weights if p.receiver == name and p.k_hebb < 1), default=0)
            bias += rate * np.where(self.logistic | (np.abs(error) >= 0.1), error, 0)
