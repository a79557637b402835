"""The compiled network: its arrays, a cycle of activity, inhibition, the learning rules, and a trial."""
