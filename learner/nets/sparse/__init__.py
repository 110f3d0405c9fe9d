"""The table network, `net=sparse`."""
