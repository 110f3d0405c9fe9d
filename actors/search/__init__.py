"""Batched tree search. It knows no particular game and no network."""
