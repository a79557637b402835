"""The parts of the sequence model and the event detector: cell assemblies and their successor counts."""
