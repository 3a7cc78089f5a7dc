"""Holding methods against each other: later baselines, standings, duels, and the checks of trust."""
