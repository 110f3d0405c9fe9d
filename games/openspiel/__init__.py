"""OpenSpiel's games. It needs the `openspiel` extra."""
