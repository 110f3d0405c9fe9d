mode: window
