"""The interfaces of other programs: Gymnasium, PettingZoo and engine protocols."""
