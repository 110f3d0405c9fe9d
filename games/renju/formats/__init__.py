"""The forms in which people keep games of Renju and Gomoku. `files.py` chooses among them."""
