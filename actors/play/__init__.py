"""Players: whatever picks moves outside self-play."""
