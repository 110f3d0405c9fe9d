mode: streak
