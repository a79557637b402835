"""Distal segments and their synapses: the store that the temporal memory and the temporal pooler share."""
