"""What the experiments with recurrent networks share."""

from collections.abc import Mapping

from neocort.plots.experiment import Plot, Series
from neocort.recurrent import CascadeNet, RecurrentNet

LECTURE = 'Starzyk, "Uczenie w sieciach rekurencyjnych", slides after a lecture by Hinton.'

Net = RecurrentNet | CascadeNet


def loss_curves(title: str, networks: Mapping[str, Net]) -> Plot:
    """The loss in each epoch of these networks' latest fits."""
    curves = [Series(name, range(len(each.curve)), each.curve) for name, each in networks.items()]
    return Plot(title, "Epoch", "Loss", curves, log_y=True)
